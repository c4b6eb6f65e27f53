"""What the page shows and does. `serve` and `report` share all of it."""
