"""What a study's replications say beyond their metrics."""
