"""The commands `simulate`, `sweep`, `optimize`, `compare` and `init`, from start to end."""
