"""Running one replication again, to trace it or to explain it."""
