"""Finding the judgment gates that a change fires, and clearing one."""

import os
from collections.abc import Sequence

from xledger.commands.adapters import git_change
from xledger.commands.adapters.caller import Caller
from xledger.commands.services import changed_files, signatures
from xledger.commands.services.change_base import commits_of
from xledger.commands.services.service import service
from xledger.commands.services.work_digest import Work
from xledger.commands.work.policy import current_settings
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview, write
from xledger.ledger import lifecycle
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object, encodable
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.project_checks import clearances, judgment
from xledger.ledger.project_checks.judgment import JudgmentGate, Match
from xledger.ledger.store import log, notes
from xledger.ledger.store.event import Event
from xledger.ledger.wording import first_few

_VERB = "verify:judgment-gates"


class Subject(NamedTuple):
    """What is judged. With no path and no base, it is all that differs from the delivery branch."""

    base_ref: str | None = None
    paths: Sequence[str] = ()
    labels: Sequence[str] = ()
    body: str = ""
    state: str = "open"
    updated_at: str = ""


class Outcome(NamedTuple):
    match: Match
    content: str
    cleared_by: list[str]
    was_cleared_before: bool
    """Whether the same paths were cleared with other content."""

    @property
    def is_cleared(self) -> bool:
        return len(self.cleared_by) >= self.match.gate.reviewers

    @property
    def is_blocking(self) -> bool:
        return not self.is_cleared and (self.match.gate.kind, self.match.gate.tier) == ("mechanical", "block")

    @property
    def fix(self) -> str:
        return f"A person runs: {command(_VERB, 'clear', '--gate-id', self.match.gate.id, '--confirm')}"

    def __str__(self) -> str:
        gate, what = self.match.gate, ", ".join(first_few([*self.match.paths, *self.match.labels], 5))
        if self.is_cleared:
            return f"cleared by {', '.join(self.cleared_by)}" + f": {what}" * bool(what)
        so_far = f" {len(self.cleared_by)} of {gate.reviewers} people have cleared it." * (gate.reviewers > 1)
        stale = " It has changed since it was cleared." * (self.was_cleared_before and not self.cleared_by)
        return gate.reason + f" ({what})" * bool(what) + so_far + stale

    def as_json(self) -> Object:
        gate = self.match.gate
        return {
            "gate_id": gate.id,
            "class": gate.kind,
            **{key: getattr(gate, key) for key in ("tier", "source", "reason")},
            "matched_paths": self.match.paths,
            "matched_labels": self.match.labels,
            "cleared_scope": self.match.scope,
            "cleared": self.is_cleared,
            "cleared_by": self.cleared_by,
            "fired": not self.is_cleared,
            "blocking": self.is_blocking,
            "stale_clearance": self.was_cleared_before and not self.is_cleared,
            "required_human_reviewers": gate.reviewers,
        }


class Report(NamedTuple):
    outcomes: list[Outcome]
    policy_error: str | None


@service
def verify(caller: Caller, subject: Subject) -> Report:
    with preview(caller) as work:
        settings, gates = current_settings(work.project), judgment.gates_of(work.policy)
        problem = settings["judgmentGates"].problem or settings["judgmentGatesDisabled"].problem
        return Report(outcomes(work, gates, subject, signatures.allowed_signers(work.project)), problem)


@service
def clear(
    caller: Caller, gate: str, subject: Subject, reviewers: Sequence[str], reason: str | None, key: str | None
) -> Outcome:
    """It needs a person, and counts for them alone. `key` is an SSH key to sign with."""
    found = _outcome_of(caller, gate, subject)
    caller = caller.confirmed(f"clear {gate} for {', '.join(first_few(found.match.paths, 5)) or 'this issue'}")
    stream, paths = clearances.stream_of(found.match, found.content), list(map(encodable, found.match.paths))
    cleared = clearances.Cleared(gate, found.match.scope, found.content, paths, list(reviewers), reason)
    with preview(caller) as work:  # without the write lock, since the key may ask for its passphrase
        cleared = signatures.signed(work.project, stream, cleared, caller.actor, key)
    with write(caller, lifecycle.CLEAR_GATE) as work:
        work.record(stream, [cleared])
    return _outcome_of(caller, gate, subject)


def outcomes(work: UnitOfWork, gates: Sequence[JudgmentGate], subject: Subject, signers: str | None) -> list[Outcome]:
    """One for each gate that matches. Only a clearance that this checkout holds counts."""
    checkout, found = work.checkout, []
    base = commits_of(work.project, subject.base_ref)[-1] if subject.base_ref else Work(work.project).base
    paths = [os.path.relpath(checkout.full(each), checkout.root).replace(os.sep, "/") for each in subject.paths]
    if subject.base_ref or (checkout.repository and not paths):
        paths += changed_files.in_repository(checkout, base)
    for match in judgment.matching(gates, list(dict.fromkeys(paths)), subject._asdict(), work.now):
        content = judgment.digest_of([git_change.marks(checkout, base, each) for each in match.paths])
        given = work.in_checkout(clearances.stream_of(match, content)).state or ()
        people = sorted(set(filter(None, (_person(each, signers) for each in given))))
        earlier = set(log.streams_under(work.db, clearances.folder_of(match))) - {clearances.stream_of(match, content)}
        found.append(Outcome(match, content, people, bool(earlier)))
    return found


def _person(event: Event, signers: str | None) -> str | None:
    """`--actor` is only a name that was typed, so git's name for the person comes first."""
    return signatures.approver(event, signers) if signers else (event.authority or {}).get(notes.PERSON) or event.actor


@service
def _outcome_of(caller: Caller, gate: str, subject: Subject) -> Outcome:
    with preview(caller) as work:
        gates = {each.id: each for each in judgment.gates_of(work.policy)}
        if gate not in gates:
            raise BadUsage("no-such-gate", f"There is no judgment gate {gate}.", f"Use one of {', '.join(gates)}.")
        for found in outcomes(work, [gates[gate]], subject, signatures.allowed_signers(work.project)):
            return found
    raise Refusal("gate-not-fired", f"{gate} matches nothing here, so there is nothing to clear.", command(_VERB))
