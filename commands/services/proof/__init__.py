"""Proving criteria by running commands, and showing the proof."""
