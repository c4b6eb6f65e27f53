"""`xledger serve`: the live page, on loopback."""
