from xledger.commands.cli.verbs.triage._bulk import bulk_verb

bulk_needs_ac = bulk_verb("needs-ac")
