"""Recording triage decisions, and keeping `candidates.jsonl`, Directive's log of them.

Git ignores the log, so it shows every decision in the ledger, whichever branch is checked out.
"""

from xledger.commands.work.changes import Changes
from xledger.commands.work.local import jsonl_logs
from xledger.commands.work.tracked import folders
from xledger.ledger import triage
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.issues import Ref
from xledger.ledger.formats.paths import LAYOUTS
from xledger.ledger.store.event import Author
from xledger.ledger.times import EPOCH, exact, instant
from xledger.projections import tables
from xledger.projections.read.triage import log_lines

_PLACES_TO_ADOPT_FROM = [
    f"{top}/{folder}/candidates.jsonl" for top in LAYOUTS[::-1] for folder in (".eval", ".triage-cache")
]


def state_of(work: Changes, issue: Ref) -> triage.Triage | None:
    """The decisions on an issue, including any that another tool has added to the log."""
    adopt_if_edited(work)
    state: triage.Triage | None = work.stream(triage.stream_of(issue)).state
    return state


def record(work: Changes, issue: Ref, payload: triage.Decided) -> bool:
    """Returns whether the decision is a new one."""
    name, path = triage.stream_of(issue), _path(work)
    if not work.record(name, triage.decide(state_of(work, issue), payload)):
        return False
    jsonl_logs.add(work, path, list(work.stream(name).state or ())[-1].line, lambda: rebuild(work))
    return True


def adopt_if_edited(work: Changes) -> None:
    """As `adopt`, but without reading a log that is still as the ledger left it."""
    if not jsonl_logs.is_intact(work, _path(work)):
        adopt(work)


def adopt(work: Changes) -> None:
    """Record the lines that another tool has written.

    Each event is made from its line alone, so clones that adopt the same log record the same events.
    """
    for path in filter(work.checkout.stat, _PLACES_TO_ADOPT_FROM):
        if (lines := jsonl_logs.read(work, path)) is None:
            continue
        skipped = []
        for number, line in enumerate(lines, 1):
            if line.strip() and not _adopt_line(work, line, number):
                skipped.append(number)
        if skipped:
            first, count = skipped[0], len(skipped)
            work.project.warn(f"{path}: line {first} is no new decision, and is passed over ({count} in all).")
        # The ledger lacks the skipped lines, so a rebuild must keep a copy of a log that has any.
        work.vouch_for(path, b"" if skipped else jsonl_logs.joined(lines))


def rebuild(work: Changes) -> None:
    """Write the log again from the ledger, after adopting the lines that only the log has."""
    adopt(work)
    with tables.viewing(work.db, work.changed_streams()):
        lines = log_lines(work.db)
    if lines:
        path = _path(work)
        jsonl_logs.write(work, path, lines)
        if not work.checkout.stat(ignore := f"{path.rpartition('/')[0]}/.gitignore"):
            work.write(ignore, b"*\n")


def _path(work: Changes) -> str:
    return f"{folders.layout(work.project)}/.triage-cache/candidates.jsonl"


def _adopt_line(work: Changes, line: str, number: int) -> bool:
    """False if the line is not a decision, or if it differs from the recorded decision that has its id."""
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
