"""The bottleneck: the thing whose relief helps most."""
