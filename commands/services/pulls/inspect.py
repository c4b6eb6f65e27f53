"""Finding out whether a pull request is ready to merge, once or again and again."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected_for_a_gate
from xledger.commands.services.pulls import head
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.open import read
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import checks, readiness
from xledger.ledger.pull.readiness import Readiness
from xledger.ledger.store import log

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge


_BEARING = ("review.recorded", "scope.activated")
"""The events from outside a head that can change how it is judged."""


class Standard(NamedTuple):
    """What is asked of a pull request."""

    allow_no_ci: bool = False
    skip_ci: bool = False
    ignored_checks: Sequence[str] = ()
    run_commands: bool = False


class Inspector:
    """Judging a head takes seconds, so that is done again only when the head, its base or a review has changed."""

    def __init__(self, caller: Caller, forge: "Forge", ref: Ref, standard: Standard) -> None:
        self.caller, self.forge, self.ref, self._standard = caller, forge, ref, standard
        self.base = ""
        """The commit that the base was at, at the last look."""
        self.closes: list[Ref] = []
        self.judged = head.Head()
        self._inputs: object = None

    def look(self) -> Readiness:
        forge, standard = self.forge, self._standard
        pull = forge.pull(self.ref)
        if pull.state != "open":
            return Readiness(pull, readiness.verdict(pull, (), ()), checks.Ci(checks.SKIPPED))
        self.base, self.closes = head.fetch(self.caller.checkout, pull), forge.closed_by(pull)
        inputs = pull.head, self.base, self.closes, self._ledger_mark()
        with read(self.caller) as project:
            is_known = inputs == self._inputs and self.judged.is_current(project)
        if not is_known:
            self.judged = head.judge(self.caller, forge, pull, self.closes, run=standard.run_commands)
            self._inputs = inputs
        judged, runs = self.judged, [] if standard.skip_ci else forge.checks(pull.ref.home, pull.head)
        may_be_none = standard.skip_ci or standard.allow_no_ci
        ci = checks.judge(runs, clock.now(), standard.ignored_checks, may_be_none=may_be_none)
        verdict = readiness.verdict(pull, forge.reviews(pull), judged.reviews, judged.unseen)
        return Readiness(pull, verdict, ci, judged.faults, judged.scopes)

    def _ledger_mark(self) -> object:
        with read(self.caller) as project:
            return log.count_of_types(project.db, _BEARING)


@service
def merge_ready(caller: Caller, number: int, repo: str | None, standard: Standard) -> Readiness:
    ref = repos.of_pulls(caller.checkout, repo).ref(number)
    with connected_for_a_gate(caller.checkout) as forge:
        return Inspector(caller, forge, ref, standard).look()
