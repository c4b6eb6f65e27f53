"""Handing a scope to another agent, by tokens."""
