"""The verbs `pr:*`."""
