"""Agent sessions: the lease, the ritual, fresh instructions, and what the hook asks."""
