"""The real agent hosts, each run against a scripted model in a network namespace that has only loopback."""
