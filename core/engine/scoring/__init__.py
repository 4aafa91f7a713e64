"""Users' `score` functions: compiling one with Numba, and making a policy call it."""
