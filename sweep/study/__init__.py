"""Reading a study: its YAML, its design space and its objectives."""
