"""The page that `serve` and `report` show: its markup, its style and its scripts."""
