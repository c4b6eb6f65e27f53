"""The session ritual, and the freshness of what a session has loaded."""
