"""Creating scopes, and taking them through their lifecycle."""
