"""The verbs. Each parses its flags, calls one service and words the result. Only the one that runs is imported."""
