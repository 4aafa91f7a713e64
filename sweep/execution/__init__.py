"""Getting replications run: in this process, in threads or on Ray, and each only once."""
