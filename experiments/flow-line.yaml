# A million designs: 128 parts per hour of speed and 126 waiting places to share out along three stations.
# A sweep takes three to six minutes on two cores. The best, 41.658 per hour, has rates (42, 43, 43) and buffers (73, 53).
name: flow-line
stations:
  m1: {time: {dist: exponential, rate: 42}}
  m2: {time: {dist: exponential, rate: 44}, buffer: 63}
  m3: {time: {dist: exponential, rate: 42}, buffer: 63}
run: {length: 100 h, warmup: 50 h, replications: 1}

vary:
  stations.*.time.rate: {min: 1, max: 126}
  stations.m2.buffer: {min: 0, max: 126}
  stations.m3.buffer: {min: 0, max: 126}
constraints:
  - {sum: [stations.*.time.rate], equals: 128}
  - {sum: [stations.*.buffer], equals: 126}
goal: {maximize: throughput}
