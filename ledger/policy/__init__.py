"""The policy in the project definition: its fields, their defaults, and changing them."""
