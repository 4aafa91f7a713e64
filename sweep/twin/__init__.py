"""The digital twin: the floor rebuilt from its events, calibrated, forecast and advised on."""
