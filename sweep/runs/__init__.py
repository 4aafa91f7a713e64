"""The commands `simulate`, `sweep`, `optimize`, `compare`, `check` and `init`, from start to end."""
