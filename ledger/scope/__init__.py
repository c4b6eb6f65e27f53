"""Scopes: their events, their state and their rules."""
