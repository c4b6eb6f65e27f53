"""Reading the decisions on one issue."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.services.triage import decision_log, repos
from xledger.commands.work.write import preview
from xledger.ledger import triage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.named_tuple import NamedTuple


class Status(NamedTuple):
    ref: Ref
    standing: Object | None
    """The fields of the decision that stands, as in Directive's log. None if the issue is untriaged."""

    def as_json(self) -> Object:
        return self.standing or {"repo": self.ref.repo, "issue_number": self.ref.number, "decision": None}


@service
def status(caller: Caller, issue: str | None, repo: str | None = None, as_of: str | None = None) -> Status:
    ref = repos.issue_named(caller.checkout, issue, repo)
    return Status(ref, triage.latest(_decisions(caller, ref, as_of)))


@service
def history(
    caller: Caller, issue: str | None, repo: str | None = None, as_of: str | None = None, limit: int | None = None
) -> list[Object]:
    """The fields of each decision, oldest first."""
    ref = repos.issue_named(caller.checkout, issue, repo)
    rows = sorted(_decisions(caller, ref, as_of), key=lambda each: each.counts_from)
    return [each.fields for each in rows[:limit]]


def _decisions(caller: Caller, ref: Ref, as_of: str | None) -> triage.Triage:
    with preview(caller) as work:
        decision_log.adopt_if_edited(work)
        return work.stream(triage.stream_of(ref)).as_of(as_of).state or ()
