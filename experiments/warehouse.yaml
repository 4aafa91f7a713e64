# A warehouse for the digital twin: picking, packing and loading, with a worker who can be moved between two crews.
name: warehouse
stations:
  pick: {time: {dist: lognormal, mean: 4, sd: 1.5}, machines: 7, crew: pickers}
  sort:
    time: {dist: gamma, mean: 0.5, sd: 0.15}
    conveyor: {transit: 1.5, capacity: 12}
    failures: {between: {dist: exponential, mean: 120}, repair: {dist: lognormal, mean: 6, sd: 3}}
  pack: {time: {dist: lognormal, mean: 2.6, sd: 0.8}, machines: 5, buffer: 20, crew: packers}
  load: {time: {dist: gamma, mean: 0.6, sd: 0.2}, buffer: 10}
crews:
  pickers: {size: 6}
  packers: {size: 3, policy: fifo}
demand:
  interarrival: {dist: exponential, mean: 1.05}
  due: {after: 30}
run: {length: 8 h}

vary:
  crews.pickers.size: {min: 5, max: 7}
  crews.packers.size: {min: 2, max: 4}
  crews.packers.policy: [fifo, edd]
constraints:
  - {sum: [crews.*.size], equals: 9}
goal: {minimize: delivery_time}
