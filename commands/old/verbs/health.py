"""Checking that all is well."""

from xledger.commands.cli.output import Reply, verdict
from xledger.commands.old.call import Call, verb
from xledger.commands.services import health as checks
from xledger.commands.services import hook_install
from xledger.commands.services.delivery import ignored_files


@verb("doctor")
def doctor(call: Call) -> Reply:
    """Check the store, the checkout and the hooks, and name the fix for each fault."""
    with call.reading() as project:
        found = [*checks.store(project, thorough=True), *checks.checkout(project, thorough=True)]
        found += ignored_files.hidden(call.checkout)
        return verdict(found + ([*hook_install.checks(project, live=True)] or [hook_install.NOWHERE]))
