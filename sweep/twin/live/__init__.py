"""The twin as a service: following a stream of events, and publishing forecasts as they come."""
