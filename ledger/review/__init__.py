"""Rules for building and reviewing a scope: verdicts, the breaker, milestones and the review loop."""
