"""Decisions, artifacts, the generated pages, and validating the briefs."""
