"""The verbs that read every file and compare it with the ledger."""

from collections import Counter

import click

from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.options import as_of_option, confirm_option, reason_option
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.store import rebuild as rebuilding
from xledger.commands.services.store.rebuild import record_other_edits
from xledger.commands.work.local import deft_files
from xledger.commands.work.tracked import scan
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.compare import ANCESTOR_FIX, REFUSED_FIX, UNRECORDED, FileState
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.store import log
from xledger.ledger.wording import counted
from xledger.projections import tables
from xledger.projections.read import scopes

_SHOWN = 20
_NAMED = ("unreadable", "refused", "waiting")
_REMEDIES = {
    **dict.fromkeys(UNRECORDED, "To record the changes: xledger ledger:record"),
    **dict.fromkeys(("missing", "stale"), "To restore the files: xledger ledger:rebuild"),
    "behind": "To catch this checkout up with the whole ledger: xledger ledger:rebuild --latest",
    "waiting": ANCESTOR_FIX,
    "refused": REFUSED_FIX,
    "unreadable": "Correct the unreadable files. To set them aside: xledger ledger:rebuild --force",
}


@verb("status")
@as_of_option
def status(call: Call, as_of: str | None) -> Reply:
    """Show the ledger's totals, and every file that differs from it. The past has no files to compare."""
    with call.work(dry_run=True) as work:
        briefs = work.briefs
        found = [] if as_of else _compare(briefs)
        events = sum(1 for _ in log.matching(work.db, log.Filter(until=as_of))) if as_of else log.count(work.db)
        with tables.as_of(work.db, as_of):
            totals = scopes.folder_totals(work.db)
            conflicts = [stream.name for stream in scan.conflicted(briefs.work, as_of)]
    data = {
        "project_root": call.checkout.root,
        "database": call.checkout.database,
        "events": events,
        "scopes": sum(totals.values()),
        "folder_totals": totals,
        "conflicts": conflicts,
        **_as_json(found),
    }
    lines = [f"{counted(sum(totals.values()), 'scope')}: " + " ".join(f"{name}={n}" for name, n in totals.items())]
    lines.append(f"{counted(events, 'event')} in {call.checkout.database}")
    lines += [f"conflict: {name} (see xledger ledger:conflicts)" for name in conflicts]
    return Reply(
        data,
        "\n".join([*lines, *(_lines(found) + _remedies(found) or ["Every file matches the ledger."] * (not as_of))]),
    )


@verb("ledger:record", acts=True)
def record(call: Call) -> Reply:
    """Record every file that was edited, added or moved by hand. Exits 1 if a file is unreadable."""
    with call.work(carried=True) as work:
        briefs, since = work.briefs, scan.started()
        names = scan.full_scan(briefs.work)
        left = [
            state for state in scan.states(briefs.work, names) if state.state in ("missing", "unreadable", "waiting")
        ]
        for name in names:
            briefs.record_edits(name)
        left += record_other_edits(briefs.work)
        work.after_commit.append(lambda: scan.mark_checked(work.project, FOLDERS, since, left))
    data = {
        "events": len(work.events),
        "recorded": [s._asdict() for s in briefs.work.outside_edits],
        "left": [s._asdict() for s in left],
    }
    done = [
        f"Recorded {counted(len(briefs.work.outside_edits), 'change')}."
        if briefs.work.outside_edits
        else "No-op: nothing to record."
    ]
    lines = [*done, *_lines(briefs.work.outside_edits), *_lines(left), *_remedies(left)]
    return Reply(data, "\n".join(lines), int(any(state.state != "missing" for state in left)))


@verb("ledger:forget", "docs/launch.xbrief.md", acts=True)
@click.argument("path")
@reason_option
@confirm_option
def forget(call: Call, path: str, reason: str | None, confirm: bool) -> Reply:
    """Remove a decision, an artifact or a roadmap for good. Its history stays. A roadmap needs a person."""
    from xledger.ledger.text_file import Forgotten

    if (call.checkout.inside(path) or "").endswith(".md") and not path.endswith(".xbrief.md"):
        require_person("remove a roadmap with whatever it defers", call.actor, confirm=confirm)
    with call.scopes() as briefs:
        text_files, wanted = briefs.work.text_files, call.checkout.inside(path)
        name = next(
            (each for each in text_files.names() if (found := text_files.record_edits(each)) and found.path == wanted),
            None,
        )
        if name is None:
            raise Refusal("sheet-not-found", f"{path} is no decision, artifact or roadmap.", command("status"))
        text_files.apply(name, [Forgotten(reason)])
    return Reply({"path": wanted}, f"Forgot {wanted}.")


@verb("ledger:rebuild", "--check", acts=True)
@click.option(
    "--check", is_flag=True, help="Write nothing; exit 1 if a source file is unrecorded, missing or unreadable."
)
@click.option("--out", metavar="DIR", help="Write the tree under DIR instead, and record nothing.")
@click.option("--force", is_flag=True, help="Set unreadable briefs aside in .deft/kept/ and restore the recorded ones.")
@click.option("--latest", is_flag=True, help="Catch up with the whole ledger, not only this checkout's event files.")
@as_of_option
def rebuild(call: Call, check: bool, out: str | None, force: bool, latest: bool, as_of: str | None) -> Reply:
    """Make the read tables and the files again from the events. Edits are recorded first, so none is lost."""
    if check + force + (out is not None) > 1:
        raise click.UsageError("Give only one of --check, --out and --force.")
    if as_of and out is None:
        raise click.UsageError("--as-of needs --out, since the past must not replace the present.")
    if check:
        return _check(call, latest=latest)
    if out is not None:
        with call.work(dry_run=True) as work:
            scan.warn(work.project)
            count = rebuilding.export(work.briefs, out, latest=latest, as_of=as_of)
        return Reply({"out": out, "files": count}, f"Wrote {counted(count, 'file')} under {out}")
    with call.work(repair=True, carried=True) as work:
        briefs = work.briefs
        left = rebuilding.rebuild(briefs, force=force, latest=latest)
        conflicts = [stream.name for stream in scan.conflicted(briefs.work)]
    call.warnings += [f"{name} has conflicting changes. See: xledger ledger:conflicts" for name in conflicts]
    written, removed = ([w.path for w in work.writes.values() if (w.content is None) == gone] for gone in (False, True))
    data = {
        "written": written,
        "removed": removed,
        "recorded": [s._asdict() for s in briefs.work.outside_edits],
        "left": [s._asdict() for s in left],
    }
    changes = counted(len(briefs.work.outside_edits), "outside change")
    done = f"Rebuilt: {len(written)} written, {len(removed)} removed, {changes} recorded."
    return Reply(
        data, "\n".join([done, *_lines(briefs.work.outside_edits), *_lines(left), *_remedies(left)]), int(bool(left))
    )


def _check(call: Call, *, latest: bool) -> Reply:
    with call.work(dry_run=True) as work:
        found = _compare(work.briefs)
    if failing := [state for state in found if state.state != "stale" and (latest or state.state != "behind")]:
        message = "\n".join([f"The ledger does not match {counted(len(failing), 'file')}:", *_lines(failing)])
        unrecorded = all(state.state in UNRECORDED for state in failing)
        fix = command("ledger:record") if unrecorded else "\n".join(_remedies(failing))
        raise Refusal("files-differ", message, fix, **_as_json(found))
    return Reply({"ok": True, **_as_json(found)}, "\n".join(["OK: the ledger holds every file.", *_lines(found)]))


def _compare(briefs: Briefs) -> list[FileState]:
    project, since = briefs.work.project, scan.started()
    found = scan.states(briefs.work, scan.full_scan(briefs.work))
    scan.mark_checked(project, FOLDERS, since, found)
    return found + scan.of_text_files(briefs.work) + scan.of_event_files(project) + deft_files.stale(briefs.work)


def _as_json(found: list[FileState]) -> dict[str, object]:
    return {"counts": dict(Counter(state.state for state in found)), "files": [state._asdict() for state in found]}


def _lines(found: list[FileState]) -> list[str]:
    """Every file that cannot be used, and the first few in each other state."""
    seen, lines = Counter[str](), []
    for state in found:
        seen[state.state] += 1
        if state.state in _NAMED or seen[state.state] <= _SHOWN:
            lines.append(f"  {state}")
    return lines + [
        f"  and {n - _SHOWN} more {state}" for state, n in seen.items() if n > _SHOWN and state not in _NAMED
    ]


def _remedies(found: list[FileState]) -> list[str]:
    return list(dict.fromkeys(_REMEDIES[state.state] for state in found))
