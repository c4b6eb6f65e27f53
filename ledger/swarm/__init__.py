"""Many workers at once: cohorts, attempts, heartbeats, steers and runs."""
