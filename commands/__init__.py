"""The unit of work and the programs built on it."""
