"""The files that people edit and the ledger tracks: briefs, decisions, artifacts and roadmaps."""
