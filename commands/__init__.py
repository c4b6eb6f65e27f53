"""The entry points, the services that they call, the unit of work and the adapters."""
