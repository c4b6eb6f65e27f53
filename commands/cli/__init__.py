"""The `xledger` command."""
