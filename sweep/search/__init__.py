"""Finding the best design, and saying how sure that is."""
