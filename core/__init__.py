"""The description of a plant, its capacity, the kernel that simulates it, and its metrics."""
