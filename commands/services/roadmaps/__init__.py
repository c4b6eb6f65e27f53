"""Working through checkbox roadmaps."""
