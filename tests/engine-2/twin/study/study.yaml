name: cell
stations:
  cut:
    time: {dist: exponential, mean: 2}
    failures:
      between: {dist: exponential, mean: 40}
      repair: 3
demand:
  interarrival: {dist: exponential, mean: 5}
run: {length: 8 h, warmup: 0, replications: 4}
