shifts:
  early:
    from: 00:30
    to: 05:00
    breaks:
      at: 02:00
      for: 20
  late:
    from: 05:00
    to: '23:00'
stations:
  s0:
    time:
      dist: integer
      min: 0
      max: 6
    machines: 1
    position:
    - 25
    - 0
    conveyor:
      transit: 1
      capacity: 3
    crew: team
    workers: 1
    setup:
      a:
        b: 2
      b:
        a:
          dist: lognormal
          mean: 1
          sd: 0.5
    rework:
      share: 0.15
      to: s1
    outages:
    - at: 295
      for: 30
    - at: 107
      for: 30
    shifts:
    - early
    - late
  s1:
    time: 3
    machines: 1
    position:
    - 27
    - 1
    buffer: 0
    dispatch: longest_queue
  s2:
    time: 2
    machines: 2
    position:
    - 4
    - 2
    buffer: 1
    dispatch: atc
    rework:
      share: 0.15
      to: s4
  s3:
    time:
      dist: integer
      min: 0
      max: 4
    machines: 3
    position:
    - 29
    - 3
    buffer: 0
    dispatch: slack
    batch:
      size: 3
      min: 3
      wait: null
      mix: true
    failures:
    - between:
        dist: integer
        min: 0
        max: 120
      repair: 5
      clock: calendar
      job: scrap
      crew: fitters
    - between:
        dist: lognormal
        mean: 60
        sd: 30.0
      repair:
        dist: lognormal
        mean: 5
        sd: 2.5
      clock: busy
      job: scrap
      crew: team
    maintenance:
      every: 90
      for:
        dist: integer
        min: 0
        max: 12
      clock: busy
      crew: fitters
    shifts:
    - early
    - late
  s4:
    time: 1
    machines: 3
    position:
    - 17
    - 4
    buffer: 0
    crew: team
    workers: 1
    setup:
      a:
        b: 2
      b:
        a:
          dist: lognormal
          mean: 1
          sd: 0.5
    batch:
      size: 3
      min: 1
      wait: 4
      mix: true
    maintenance:
      every: 90
      for: 6
      clock: busy
      crew: fitters
    unload: 1
crews:
  team:
    members:
      old:
        size: 2
        shifts: []
      new:
        speed: 0.7
        skills:
        - s0
        - s1
        shifts: []
    policy: nearest
    at_shift_end: finish
  fitters:
    size: 1
    policy: least_setup
    shifts:
    - early
    - late
products:
  a:
    route:
    - s0
    - s1
    - s2
    - - s3
      - s1
    - s4
    route_order: fixed
  b:
    route:
    - s0
    - - s2
      - s0
    - s3
    - s4
    route_order: fixed
demand:
  wip_limit: 12
run:
  length: 1 d
  warmup: 1 d
  drain: 0
