"""Many workers at once: cohorts, attempts, liveness, and the runner."""
