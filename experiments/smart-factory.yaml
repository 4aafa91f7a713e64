# Workers who take easy orders first look better on average, while complex orders pile up. The fix is a limit on patience.
# `simulate` shows the problem per product; `optimize` finds the patience that keeps both products on time.
name: smart-factory
stations:
  bench: {machines: 4, crew: team}
crews:
  team:
    size: 4
    policy: {agent: EasyFirst, params: {patience: 10000}}
products:
  easy:
    share: 0.85
    route: [{station: bench, time: {dist: lognormal, mean: 8, sd: 3}}]
  complex:
    share: 0.15
    route: [{station: bench, time: {dist: lognormal, mean: 30, sd: 12}}]
demand:
  interarrival: {dist: exponential, mean: 3}
  due: {after: 3 h}
run: {length: 5 d, replications: 100}

vary:
  crews.team.policy.params.patience: [0, 30, 60, 90, 120, 180, 240, 10000]
constraints:
  - {metric: products.*.on_time, min: 0.9}
goal: {minimize: delivery_time}
budget: {replications: 2500}
