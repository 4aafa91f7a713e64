"""The kernel from Python: laying a plant out in its rows, running it, and reading what happened."""
