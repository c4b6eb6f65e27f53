"""Checkbox roadmaps: their steps, the outcomes of a run, and archiving."""
