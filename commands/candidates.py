"""Recording triage decisions, with Directive's log of them. Git ignores that, so it shows the whole ledger."""

from commands import scaffold
from commands.work import Work
from ledger import triage
from ledger.formats import exact_json
from ledger.formats.exact_json import Unreadable
from ledger.formats.issues import Ref
from ledger.formats.places import LAYOUTS
from ledger.instants import EPOCH, exact, instant
from ledger.store.event import Author, digest
from projections import candidates, signals, tables

_LOGS = [f"{top}/{folder}/candidates.jsonl" for top in LAYOUTS[::-1] for folder in (".eval", ".triage-cache")]


def state_of(work: Work, issue: Ref) -> triage.Triage | None:
    if not _is_intact(work):
        adopt(work)
    state: triage.Triage | None = work.stream(triage.stream_of(issue)).state
    return state


def record(work: Work, issue: Ref, what: triage.Decided) -> bool:
    """Returns whether the decision is a new one."""
    name, path = triage.stream_of(issue), _path(work)
    if not work.record(name, triage.decide(state_of(work, issue), what)):
        return False
    if _is_intact(work) and work.checkout.stat(path):
        work.append(path, list(work.stream(name).state or ())[-1].line.encode())
        work.memos[f"size:{path}"] = work.project.recall(f"size:{path}") + len(work.writes[path].content or b"")
    elif f"due:{path}" not in work.memos:
        work.memos[f"due:{path}"] = None
        work.before_commit.append(lambda: rebuild(work))
    return True


def adopt(work: Work) -> None:
    """Record the lines that something else has written. Each event derives from its line alone."""
    for path in (each for each in _LOGS if work.checkout.stat(each) and not work.is_vouched_for(each)):
        try:
            text = exact_json.decode(work.checkout.read(path) or b"")
        except Unreadable as cause:
            work.project.warn(f"{path} was not adopted: {cause}.")
            continue
        *ended, last = text.split("\n")
        lines = enumerate([*(each + "\n" for each in ended), last], 1)
        if bad := [number for number, line in lines if line.strip() and not _adopt_line(work, line, number)]:
            work.project.warn(f"{path}: line {bad[0]} is no new decision, and is passed over ({len(bad)} in all).")
        work.vouch_for(path, b"" if bad else text.encode())


def rebuild(work: Work) -> None:
    adopt(work)
    with tables.viewing(work.db, work.changed_streams()):
        content = signals.joined(candidates.lines(work.db))
    if content:
        work.generate(path := _path(work), content)
        work.memos[f"size:{path}"] = len(content) if content.endswith(b"\n") else None
        if not work.checkout.stat(ignore := f"{path.rpartition('/')[0]}/.gitignore"):
            work.write(ignore, b"*\n")


def _path(work: Work) -> str:
    return f"{scaffold.layout(work.project)}/.triage-cache/candidates.jsonl"


def _is_intact(work: Work) -> bool:
    found = work.checkout.stat(path := _path(work))
    return found is not None and found.st_size == work.project.recall(f"size:{path}")


def _adopt_line(work: Work, line: str, number: int) -> bool:
    from ledger.formats.deft_files import read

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
