"""What arithmetic can tell of a plant without simulating it: loads, capacity and its limits."""
