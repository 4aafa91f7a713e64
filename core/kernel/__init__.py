"""The rules of the floor, in Python that Numba compiles. `state` holds the data and `loop` the way in."""
