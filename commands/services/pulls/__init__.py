"""Pull requests: opening them, judging them and merging them."""
