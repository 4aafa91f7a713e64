# Three appliances on one line with a shared crew. Where should 12 buffer places go, and how should the crew pick?
# The base design is FIFO with the places spread evenly. Two of the policies are Mesa agents.
name: appliances
stations:
  press:
    time: {dist: lognormal, mean: 2.2, sd: 0.4}
    failures: {between: {dist: exponential, mean: 180}, repair: {dist: lognormal, mean: 12, sd: 6}}
  weld: {machines: 2, buffer: 3, crew: operators}
  paint:
    time: {dist: triangular, min: 2, mode: 2.6, max: 3.5}
    buffer: 3
    failures: {between: {dist: exponential, mean: 240}, repair: {dist: lognormal, mean: 15, sd: 8}}
  assemble: {machines: 3, buffer: 3, crew: operators}
  test:
    time: {dist: gamma, mean: 2, sd: 0.8}
    buffer: 3
    crew: operators
crews:
  operators: {size: 4, policy: fifo}
products:
  washer:
    share: 0.5
    route:
      - press
      - {station: weld, time: {dist: lognormal, mean: 4, sd: 1.2}}
      - paint
      - {station: assemble, time: {dist: lognormal, mean: 6, sd: 2}}
      - test
  dryer:
    share: 0.3
    route:
      - press
      - {station: weld, time: {dist: lognormal, mean: 3, sd: 1}}
      - paint
      - {station: assemble, time: {dist: lognormal, mean: 4, sd: 1.5}}
      - test
  fridge:
    share: 0.2
    route:
      - press
      - {station: weld, time: {dist: lognormal, mean: 6, sd: 2}}
      - paint
      - {station: assemble, time: {dist: lognormal, mean: 11, sd: 3}}
      - test
demand:
  interarrival: {dist: exponential, mean: 3.9}
  due: {after: 90}
run: {length: 2 d}

vary:
  stations.weld.buffer: {min: 0, max: 12}
  stations.paint.buffer: {min: 0, max: 12}
  stations.assemble.buffer: {min: 0, max: 12}
  stations.test.buffer: {min: 0, max: 12}
  crews.operators.policy:
    - fifo
    - spt
    - edd
    - {agent: EasyFirst, params: {patience: 30}}
    - {agent: "appliance_agents.py:Unblocker"}
constraints:
  - {sum: [stations.*.buffer], equals: 12}
goal: {minimize: delivery_time}
budget: {replications: 3000}
