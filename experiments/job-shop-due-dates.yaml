# The dynamic job shop at 95% load: a search for a policy with less tardiness than ATC.
name: job-shop-due-dates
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
dispatch: {weights: {atc: 1}, k: 1, b: 4}
products:
  job: {route_order: random}
demand:
  interarrival: {dist: exponential, mean: 26.315789}  # 25 / 0.95
  due: {work_factor: 4}
  times_known: true
run: {warmup: 500 orders, length: 2000 orders, replications: 100, drain: 1000 d}  # every order is seen finished

vary:
  dispatch.k: {min: 0.2, max: 10.0, log: true}
  dispatch.b: {min: 0.5, max: 12.0, log: true}
  dispatch.weights.atc: {min: 0.0, max: 2.0}
  dispatch.weights.time: {min: 0.0, max: 0.25}
  dispatch.weights.starving: {min: -25.0, max: 0.0}
  dispatch.weights.winq: {min: -0.01, max: 0.02}
  dispatch.weights.next_time: {min: 0.0, max: 0.15}
  dispatch.weights.work_left: {min: -0.02, max: 0.02}
  dispatch.weights.steps_left: {min: -0.5, max: 0.7}
  dispatch.weights.critical_ratio: {min: -0.02, max: 0.05}
goal: {minimize: tardiness}
budget: {replications: 25000}
