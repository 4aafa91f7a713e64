# The dynamic job shop at 95% load: a search for feature weights that beat the rule 2PT+WINQ+NPT.
name: job-shop-search
stations:
  m1: &machine {time: {dist: integer, min: 1, max: 49}}
  m2: *machine
  m3: *machine
  m4: *machine
  m5: *machine
  m6: *machine
  m7: *machine
  m8: *machine
  m9: *machine
  m10: *machine
dispatch: {weights: {time: 2, winq: 1, next_time: 1}}
products:
  job: {route_order: random}
demand:
  interarrival: {dist: exponential, mean: 26.315789}  # 25 / 0.95
  due: {work_factor: 4}
  times_known: true
run: {warmup: 500 orders, length: 2000 orders, replications: 100, drain: 1000 d}  # every order is seen finished

vary:
  dispatch.weights.starving: {min: -400.0, max: 100.0}
  dispatch.weights.winq: {min: -1.0, max: 2.0}
  dispatch.weights.next_time: {min: -1.0, max: 3.0}
  dispatch.weights.next_queue: {min: -20.0, max: 20.0}
  dispatch.weights.work_left: {min: -0.3, max: 0.3}
  dispatch.weights.steps_left: {min: -10.0, max: 10.0}
goal: {minimize: flow_time}
budget: {replications: 12000}
