"""One module per family of verbs, imported only when one of its verbs runs."""
