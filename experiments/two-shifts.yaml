# A pump factory on two shifts, driven by an order book. It has setups, batches, assembly, rework, pallets and skills.
# Its tables are made up.
name: two-shifts
shifts:
  early: {days: mon-fri, from: "06:00", to: "14:00", breaks: [{at: "10:00", for: 30}]}
  late: {days: mon-fri, from: "14:00", to: "22:00", breaks: [{at: "18:00", for: 30}]}
stations:
  saw:
    crew: machinists
    position: [0, 0]
    setup: {small housing: {large housing: 8}, large housing: {small housing: 5}}
  old lathe: &lathe
    buffer: 4
    crew: machinists
    position: [12, 0]
    load: 1
    unload: 30 s
    setup: 6
    failures:
      - {name: tool, between: {dist: weibull, mean: 300, sd: 100}, repair: 6, job: scrap}
      - {name: drive, between: {dist: exponential, mean: 5 d}, repair: {dist: lognormal, mean: 90, sd: 40}, clock: calendar, crew: fitters}
  new lathe:
    <<: *lathe
    position: [12, 8]
    failures: {between: {dist: weibull, mean: 600, sd: 150}, repair: 6, job: restart}
    maintenance: {every: 40 h, clock: busy, for: 45, crew: fitters}
  wind: {time: {dist: triangular, min: 5, mode: 6, max: 9}, crew: assemblers, position: [24, 16]}
  oven: {time: 45, batch: {size: 8, min: 6, wait: 40}, buffer: 16}
  assemble: {machines: 2, buffer: 6, crew: assemblers, position: [30, 4]}
  test:
    time: {dist: empirical, file: two-shifts.times.csv, column: test}
    conveyor: {transit: 2, capacity: 5}
    scrap: 1%
    rework: {share: 6%, to: fix}
  fix: {time: {dist: gamma, mean: 12, sd: 6}, crew: assemblers, position: [40, 10]}
  pack: {time: 2, buffer: 6, crew: assemblers, position: [46, 4]}
pallets:
  fixtures: {count: 5, from: assemble, to: pack, return: 3}
crews:
  machinists: {size: 2, shifts: [early, late], policy: least_setup}
  assemblers:
    policy: edd
    at_shift_end: finish
    members:
      early: {size: 3, shifts: early}
      late: {size: 2, shifts: late}
      trainee: {speed: 0.7, skills: [wind, pack], shifts: late}
  fitters: {size: 1, shifts: [early, late]}
products:
  small housing:
    route: [{station: saw, time: 3}, [{station: new lathe, time: 9}, {station: old lathe, time: 12}]]
  large housing:
    route: [{station: saw, time: 5}, [{station: new lathe, time: 15}, {station: old lathe, time: 20}]]
  motor: {route: [wind, oven]}
  small pump:
    parts: {small housing: 1, motor: 1}
    route: [{station: assemble, time: {dist: lognormal, mean: 9, sd: 2}}, test, pack]
  large pump:
    parts: {large housing: 1, motor: 1}
    route: [{station: assemble, time: {dist: lognormal, mean: 12, sd: 3}, workers: 2}, test, pack]
demand:
  orders: two-shifts.orders.csv
  wip_limit: 24
  opening_wip: [{product: small pump, station: assemble, quantity: 3}]

vary:
  demand.wip_limit: {min: 12, max: 40, step: 4}
  pallets.fixtures.count: {min: 3, max: 8}
  crews.assemblers.members.late.size: [2, 3]
constraints:
  - {metric: on_time, min: 0.95}
goal: {minimize: {crews.assemblers.members.late.size: 100, pallets.fixtures.count: 2, wip: 1}}
budget: {replications: 2000}
