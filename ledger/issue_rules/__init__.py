"""The policy's rules about issues: which are ours, what they suggest, and when a deferral ends."""
