"""A model of an honest team that works with real git. For the long form: `python -m tests.support.team.soak --help`."""
