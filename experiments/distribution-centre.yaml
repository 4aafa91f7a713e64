# A sorting line feeds AGVs and delivery vans, which re-route round congestion and a closed aisle. How many are needed?
name: distribution-centre
stations:
  induct: {time: {dist: gamma, mean: 40 s, sd: 15 s}, buffer: 20}
  sorter:
    time: 30 s
    conveyor: {transit: 2, capacity: 12}
    failures: {between: {dist: exponential, mean: 3 h}, repair: {dist: lognormal, mean: 5, sd: 3}}
  to north dock: {time: 30 s, machines: 12, buffer: 8, crew: agvs, trip: {from: chutes, to: north dock}}
  to south dock: {time: 30 s, machines: 12, buffer: 8, crew: agvs, trip: {from: chutes, to: south dock}}
  north round: {time: 12, machines: 4, crew: vans, batch: {size: 30, wait: 45}, trip: {from: north dock, to: north town}}
  south round: {time: 12, machines: 4, crew: vans, batch: {size: 30, wait: 45}, trip: {from: south dock, to: south town}}
crews:
  agvs: {size: 7, policy: fifo, home: chutes, routing: fixed}
  vans: {size: 3, policy: nearest, home: north dock}
paths:
  - {from: chutes, to: main aisle, time: 0.5, congestion: 0.3}
  - {from: main aisle, to: north dock, time: 0.8, congestion: 0.3, closures: [{at: 4 h, for: 1 h}]}
  - {from: main aisle, to: south dock, time: 0.8, congestion: 0.3}
  - {from: chutes, to: side aisle, time: 0.9, congestion: 0.1}
  - {from: side aisle, to: north dock, time: 0.9, congestion: 0.1}
  - {from: side aisle, to: south dock, time: 1.0, congestion: 0.1}
  - {from: north dock, to: north town, time: 20}
  - {from: south dock, to: south town, time: 25}
products:
  north parcel: {share: 0.6, route: [induct, sorter, to north dock, north round]}
  south parcel: {share: 0.4, route: [induct, sorter, to south dock, south round]}
demand:
  interarrival: {dist: exponential, mean: 1}
  due: {after: 2 h}
run: {length: 8 h, warmup: 2 h}

vary:
  crews.agvs.size: {min: 3, max: 8}
  crews.agvs.routing: [fixed, live]
  crews.vans.size: {min: 2, max: 4}
constraints:
  - {metric: on_time, min: 0.95}
goal: {minimize: {crews.agvs.size: 1, crews.vans.size: 2, delivery_time: 0.01}}
budget: {replications: 600}
