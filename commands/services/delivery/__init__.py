"""Checks on work as it is committed and merged."""
