"""Writing a decision. This is apart from `decisions.py` because checking a record loads pydantic."""

from collections.abc import Sequence
from functools import partial

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.documents.decisions import known_decisions
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.service import service
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import decision
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.decision import checked
from xledger.ledger.formats.exact_json import Object, Unreadable, text_of
from xledger.ledger.formats.paths import slug_of
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.edits import note_decision
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import timestamp

_MAX_ID_LENGTH = 64


class WrittenDecision(NamedTuple):
    path: str
    record: Object
    changed: bool
    """False if a decision in force said the same already. `path` is then that one's."""

    def as_json(self) -> Object:
        return {"path": self.path, "id": self.record["id"], "changed": self.changed, "record": self.record}


@service
def write_decision(
    caller: Caller, fields: Object, scopes: Sequence[str] = (), *, standalone: bool = False
) -> WrittenDecision:
    """Record a decision, given the `fields` of its record. Unless it is `standalone`, each scope gets a pointer."""
    with write(caller, "decision:write") as work:
        known = known_decisions(work)
        for_scopes = [load(work, reference) for reference in scopes]
        written = _write(work, _record(work, fields, for_scopes), known)
        if not standalone:
            for name in (scope.name for scope in for_scopes):
                pointer = partial(note_decision, path=written.path, decision=written.record["decision"])
                work.briefs.edit(name, pointer)
    return written


def _record(work: UnitOfWork, fields: Object, scopes: list[Scope]) -> Object:
    defaults = {"id": slug_of(text_of(fields.get("decision")), _MAX_ID_LENGTH), "timestamp": timestamp(work.author.at)}
    fields = defaults | fields
    if scopes:
        fields["activeScopeRefs"] = [scope.place.path for scope in scopes]
    try:
        return checked(fields)
    except Unreadable as cause:
        fix = command("decision:write", "--help")
        raise BadUsage("bad-decision", f"The record is invalid: {cause}.", fix) from None


def _write(work: UnitOfWork, record: Object, known: list[Object]) -> WrittenDecision:
    superseded = [decision.find(known, reference) for reference in record.get("supersedes", ())]
    if superseded:
        record = record | {"supersedes": [each["name"] for each in superseded]}
    if duplicate := decision.duplicate_of(known, record):
        work.text_files.apply(f"decision/{duplicate['name']}", [])  # brings its file up to date
        return WrittenDecision(duplicate["path"], record, changed=False)
    decision.require_in_force(superseded)
    paths = decision.possible_paths(folders.layout(work.project), known, record)
    path = next(each for each in paths if not work.checkout.stat(each))
    work.text_files.write("decision", path, exact_json.dumps(record))
    return WrittenDecision(path, record, changed=True)
