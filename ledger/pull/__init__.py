"""Pull requests: what they close, whether they are ready, who watches them, and their merges."""
