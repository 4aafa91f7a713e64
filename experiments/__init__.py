"""Ready studies. Each runs by its name, and `floorsweep init NAME` copies it."""
