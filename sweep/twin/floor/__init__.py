"""The state of the real floor, rebuilt from its events."""
