"""Bringing in what other tools have kept."""
