"""The rules that a host hook applies to an agent's tool calls."""
