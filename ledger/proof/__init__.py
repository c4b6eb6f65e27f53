"""What is known about a scope's criteria, how it is known, and what a strict policy asks on top."""
