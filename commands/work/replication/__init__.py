"""How events travel: as files in git, and through the hub."""
