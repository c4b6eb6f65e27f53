"""Events, rules and storage."""
