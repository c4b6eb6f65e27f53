"""Signals: what the process cost, and what its gates caught."""
