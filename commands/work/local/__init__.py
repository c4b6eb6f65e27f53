"""State that stays on this machine, such as leases and grants, and Directive's files that show it."""
