"""Judgment gates, the hotfix classifier and capacity."""
