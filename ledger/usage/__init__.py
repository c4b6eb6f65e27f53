"""The tokens that agents use. Only counts are ever recorded, never text."""
