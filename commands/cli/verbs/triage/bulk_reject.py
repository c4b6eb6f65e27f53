from xledger.commands.cli.verbs.triage._bulk import bulk_verb

bulk_reject = bulk_verb("reject")
