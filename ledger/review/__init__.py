"""Building and reviewing a scope: verdicts, the breaker, authorisation and the driver."""
