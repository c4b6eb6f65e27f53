from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.issue_options import issue_options
from xledger.commands.cli.options import dry_run_option, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.triage._decisions import decided
from xledger.commands.services.triage import decide


@verb("triage:reject", '412 --reason "Out of scope"', takes_actor=True)
@issue_options
@reason_option
@dry_run_option
def reject(
    caller: Caller, issue: str | None, issue_flag: str | None, repo: str | None, reason: str | None, dry_run: bool
) -> Reply:
    """Reject an issue, and close it on GitHub with the reason. With no token, or --offline, it is only recorded."""
    reply = decided(decide.reject(caller, issue or issue_flag, repo, reason, dry_run=dry_run))
    if dry_run and not caller.offline:
        return reply._replace(text=f"{reply.text} With a token, it would be closed on GitHub.")
    return reply
