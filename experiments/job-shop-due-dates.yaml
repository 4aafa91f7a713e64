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
dispatch: {weights: {atc: 1}, k: 4, b: 1}
products:
  job: {route_order: random}
demand:
  interarrival: {dist: exponential, mean: 26.315789}  # 25 / 0.95
  due: {work_factor: 4}
  times_known: true
run: {warmup: 500 orders, length: 2000 orders, replications: 100, drain: 1000 d}  # every order is seen finished

vary:
  dispatch.k: {min: 0.5, max: 50.0, log: true}
  dispatch.b: {min: 0.1, max: 8.0, log: true}
  dispatch.weights.time: {min: -0.02, max: 0.2}
  dispatch.weights.starving: {min: -12.0, max: 2.0}
  dispatch.weights.winq: {min: -0.01, max: 0.06}
  dispatch.weights.next_time: {min: -0.02, max: 0.1}
  dispatch.weights.next_queue: {min: -0.5, max: 1.0}
  dispatch.weights.steps_left: {min: -0.3, max: 0.3}
  dispatch.weights.waited: {min: -0.002, max: 0.002}
goal: {minimize: tardiness}
budget: {replications: 12000}
