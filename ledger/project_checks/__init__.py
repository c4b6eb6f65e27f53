"""Rules about the project and its changes, beyond any one scope's lifecycle."""
