"""The only code that touches git, the environment, other programs and the network."""
