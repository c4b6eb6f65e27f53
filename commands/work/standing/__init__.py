"""Where an event stands, seen from a checkout: here, elsewhere or shelved. docs/teams.md says what each may do."""
