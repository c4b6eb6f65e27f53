"""Each verb's `--help` example and its other scenarios, in a project that is prepared for them.

The lists in tests/lasting/interfaces/ know a scenario by its name. So add scenarios freely, but rename or remove none.
"""
