"""Running the commands that prove work, and watching what they do."""
