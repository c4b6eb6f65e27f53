from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import reason_option, scope_argument
from xledger.commands.cli.output import Reply, comment_lines, moved
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import transitions

_WAY_BACK = "To bring it back: commit in both worktrees, git merge there, and run xledger ledger:rebuild."


@verb("scope:activate", "rate-limit", takes_token=True)
@scope_argument
@reason_option
def activate(caller: Caller, scope: str, reason: str | None) -> Reply:
    """Start pending work whose dependencies are met: move it to active/.

    Work that your session is running in another worktree is taken over, so that it goes on in this one.
    """
    change = transitions.activate(caller, scope, reason)
    if change.before and change.before.folder == "active" and change.before.holder:
        lines = [f"Took over {change.scope.name} from {change.before.holder.worktree}.", _WAY_BACK]
        return Reply(change.as_json(), "\n".join([*lines, *comment_lines(change.comments or ())]))
    return moved("Activated", change)
