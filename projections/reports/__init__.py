"""What the reports work out from the events and the read tables."""
