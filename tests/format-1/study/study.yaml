name: two stations
stations:
  a:
    time: {dist: exponential, mean: 1}
  b: {time: 1, buffer: 0}
run: {length: 60, warmup: 0, replications: 3}
vary:
  stations.b.buffer: [0, 2]
goal: {maximize: throughput}
budget: {replications: 40}
