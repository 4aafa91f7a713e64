# The standard dynamic job shop at 85% load, under five dispatch rules. Each job visits all 10 machines in random order.
name: job-shop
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
dispatch: fifo
products:
  job: {route_order: random}
demand:
  interarrival: {dist: exponential, mean: 29.411765}  # 25 / 0.85
  due: {work_factor: 4}
  times_known: true
run: {warmup: 500 orders, length: 2000 orders, replications: 200}

vary:
  dispatch: [fifo, spt, edd, winq, 2pt+winq+npt]
goal: {minimize: flow_time}
