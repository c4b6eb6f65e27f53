"""The verbs `swarm:*`."""
