"""Reading other trackers' items, and making briefs of them."""
