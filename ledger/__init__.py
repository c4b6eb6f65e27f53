"""Events, rules and storage."""

__version__ = "0.2.0"
