from xledger.commands.cli.verbs.triage._bulk import bulk_verb

bulk_accept = bulk_verb("accept")
