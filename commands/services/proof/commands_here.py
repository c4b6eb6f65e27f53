"""Only a command that the caller can read in this checkout is run."""

from xledger.commands.work.standing.places import Places, Whereabouts
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Scope


def require_commands_here(work: UnitOfWork, scope: Scope) -> None:
    if _commands(scope) != _commands(work.briefs.in_file(scope.name)):
        place = Places(work.project).of_stream(scope.name) or Whereabouts()
        message = f"The latest acceptance commands or checks of {scope.name} are on {place}, and not in this checkout."
        fix = f"Run them there, or merge that work first. If it is abandoned: {command('ledger:shelve', scope.name)}"
        raise Refusal("work-elsewhere", message, fix, place=place._asdict())


def _commands(scope: Scope | None) -> tuple[list[str], set[str]]:
    if scope is None:
        return [], set()
    return scope.brief.acceptance_commands, {each.check for each in criteria(scope.brief) if each.check}
