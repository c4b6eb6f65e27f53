from xledger.commands.cli.verbs.triage._bulk import bulk_verb

bulk_defer = bulk_verb("defer")
