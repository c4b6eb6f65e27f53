from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import number_argument, watch_options
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.pulls.watch import Waiting, watch


@verb("pr:watch", "418 --poll-seconds 30")
@number_argument
@watch_options
def watch_pull(
    caller: Caller, number: int, one_shot: bool, minutes: float, pause: float, allow_no_ci: bool, repo: str | None
) -> Reply:
    """Wait for a pull request's verdict. Exits 0 if it is CLEAN, 1 if there is something to fix, and else 2."""
    watched = watch(caller, number, repo, Standard(allow_no_ci), Waiting(0 if one_shot else minutes * 60, pause))
    return Reply(watched.as_json(), "\n  - ".join([f"{watched.verdict} #{number}", *watched.causes]), watched.exit_code)
