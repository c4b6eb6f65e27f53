"""Issues: caching them, deciding what becomes of them, and keeping them in step with their scopes."""
