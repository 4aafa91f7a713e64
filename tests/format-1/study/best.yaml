name: two stations
stations:
  a:
    time: {dist: exponential, mean: 1}
  b: {time: 1, buffer: 2}
run: {length: 60, warmup: 0, replications: 3}
