"""Checking that all is well."""

from commands import checks, hosts, visibility
from commands.call import Call
from commands.checks import verdict
from commands.output import Reply
from commands.verb import verb


@verb("doctor")
def doctor(call: Call) -> Reply:
    """Check the store, the checkout and the hooks, and name the fix for each fault."""
    with call.reading() as project:
        found = [*checks.store(project, thorough=True), *checks.checkout(project, thorough=True)]
        found += visibility.hidden(call.checkout)
        return verdict(found + ([*hosts.checks(project, live=True)] or [hosts.NOWHERE]))
