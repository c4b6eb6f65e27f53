"""Choosing and ordering work."""
