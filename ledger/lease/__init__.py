"""Leases: who may write in a worktree."""
