# One shift of a four-station line, from empty, with a 15-minute outage. It makes about 47.8 parts (5.98 per hour).
name: one-shift
stations:
  cut: {time: 8.0}
  drill:
    time: 6.5
    outages: [{at: 200, for: 15}]
  assemble: {time: 7.2}
  pack: {time: 3.0}
demand:
  interarrival: {dist: exponential, mean: 9}
run: {length: 480, warmup: 0, replications: 2000}
