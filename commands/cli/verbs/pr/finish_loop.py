from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.cli.verbs.pr._options import merge_option, number_argument, watch_options
from xledger.commands.services.pulls.finish_loop import Asked, Halt, finish_pull
from xledger.commands.services.pulls.inspect import Standard
from xledger.commands.services.pulls.watch import Waiting


@verb("pr:finish-loop", "418 --merge", takes_actor=True)
@number_argument
@merge_option
@watch_options
def finish_loop(
    caller: Caller,
    number: int,
    merge: bool,
    one_shot: bool,
    minutes: float,
    pause: float,
    allow_no_ci: bool,
    repo: str | None,
) -> Reply:
    """Under a finish-loop grant, see a pull request through. Exits 1 if someone must act, and 2 if it is BLOCKED."""
    waiting = Waiting(0 if one_shot else minutes * 60, pause)
    return halted(finish_pull(caller, Asked(number, repo, merge, Standard(allow_no_ci), waiting)))


def halted(halt: Halt) -> Reply:
    word = "AGENT_STEP" if halt.reason == "agent-implement" else ("OK", "ACT", "BLOCKED")[halt.exit_code]
    return Reply(halt.as_json(), f"{word} ({halt.reason}): {halt.message}", halt.exit_code)
