"""Building and reviewing a scope: reports, acceptance runs, the review loop, milestones and the backlog."""
