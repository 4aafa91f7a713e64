"""From the kernel's results to metrics and their intervals, the warm-up and the test for overload."""
