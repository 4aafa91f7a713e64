"""The plant description, the compiled event kernel and its metrics."""
