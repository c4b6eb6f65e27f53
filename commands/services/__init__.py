"""What xledger can do, as functions that every entry point shares. See service.py."""
