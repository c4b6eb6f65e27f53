"""The HTML report: its figures, its charts and its page."""
