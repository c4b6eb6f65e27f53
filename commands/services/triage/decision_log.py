"""Recording triage decisions, with Directive's log of them. Git ignores that, so it shows the whole ledger."""

from xledger.commands.work.changes import Changes
from xledger.commands.work.local import jsonl_logs
from xledger.commands.work.tracked import folders
from xledger.ledger import triage
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.issues import Ref
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.store.event import Author, digest
from xledger.ledger.times import EPOCH, exact, instant
from xledger.projections import tables
from xledger.projections.read import triage as candidates

_LOGS = [f"{top}/{folder}/candidates.jsonl" for top in LAYOUTS[::-1] for folder in (".eval", ".triage-cache")]


def state_of(work: Changes, issue: Ref) -> triage.Triage | None:
    if not jsonl_logs.is_intact(work, _path(work)):
        adopt(work)
    state: triage.Triage | None = work.stream(triage.stream_of(issue)).state
    return state


def record(work: Changes, issue: Ref, payload: triage.Decided) -> bool:
    """Returns whether the decision is a new one."""
    name, path = triage.stream_of(issue), _path(work)
    if not work.record(name, triage.decide(state_of(work, issue), payload)):
        return False
    jsonl_logs.add(work, path, list(work.stream(name).state or ())[-1].line, lambda: rebuild(work))
    return True


def adopt(work: Changes) -> None:
    """Record the lines that something else has written. Each event derives from its line alone."""
    for path in filter(work.checkout.stat, _LOGS):
        if (lines := jsonl_logs.read(work, path)) is None:
            continue
        if bad := [n for n, line in enumerate(lines, 1) if line.strip() and not _adopt_line(work, line, n)]:
            work.project.warn(f"{path}: line {bad[0]} is no new decision, and is passed over ({len(bad)} in all).")
        work.vouch_for(path, b"" if bad else jsonl_logs.joined(lines))


def rebuild(work: Changes) -> None:
    adopt(work)
    with tables.viewing(work.db, work.changed_streams()):
        lines = candidates.lines(work.db)
    if lines:
        jsonl_logs.write(work, path := _path(work), lines)
        if not work.checkout.stat(ignore := f"{path.rpartition('/')[0]}/.gitignore"):
            work.write(ignore, b"*\n")


def _path(work: Changes) -> str:
    return f"{folders.layout(work.project)}/.triage-cache/candidates.jsonl"


def _adopt_line(work: Changes, line: str, number: int) -> bool:
    from xledger.ledger.formats.deft_files import read

    try:
        row = read("candidate", line)
    except Unreadable:
        return False
    name = triage.stream_of(Ref(row["repo"].lower(), row["issue_number"]))
    known = [each.line for each in work.stream(name).state or () if each.fields["decision_id"] == row["decision_id"]]
    if not known:
        author = Author(exact(instant(row["timestamp"]) or EPOCH), row["actor"], None, digest(line.encode())[:32])
        work.add(name, triage.LineAdopted(line, number), author)
    return all(read("candidate", each) == row for each in known)
