"""Describing the files that differ from the ledger. Results and refusals both do so, in the same words."""

from collections import Counter

from xledger.commands.work.file_state import ANCESTOR_FIX, REFUSED_FIX, TAKEN_BACK, UNRECORDED, FileState
from xledger.ledger.errors import command
from xledger.ledger.formats.exact_json import Object

_SHOWN = 20
_UNUSABLE = ("unreadable", "refused", "waiting")
_REMEDIES = {
    **dict.fromkeys(UNRECORDED, "To record the changes: xledger ledger:record"),
    "missing": "To restore the files: xledger ledger:rebuild. If a scope is meant to go: xledger scope:remove",
    "stale": "To restore the files: xledger ledger:rebuild",
    "behind": "Work on other branches comes with a merge. To replace old copies: xledger ledger:rebuild",
    "waiting": ANCESTOR_FIX,
    "refused": REFUSED_FIX,
    "unreadable": "Correct the unreadable files. To set them aside: xledger ledger:rebuild --force",
}


def listing(files: list[FileState]) -> list[str]:
    """A line for every file that cannot be used, and for the first few files in each other state."""
    counts, lines = Counter[str](), []
    for file in files:
        counts[file.state] += 1
        if file.state in _UNUSABLE or counts[file.state] <= _SHOWN:
            lines.append(f"  {file}")
    for state, count in counts.items():
        if state not in _UNUSABLE and count > _SHOWN:
            lines.append(f"  and {count - _SHOWN} more {state}")
    return lines


def remedies(files: list[FileState]) -> list[str]:
    """What to do about these files. Each remedy is given once."""
    reverted = [file.name for file in files if file.detail == TAKEN_BACK]
    reopen = [f"If it was reverted: {command('scope:reopen', name, '--reason', 'REASON')}" for name in reverted]
    return [*reopen[:_SHOWN], *dict.fromkeys(_REMEDIES[file.state] for file in files)]


def as_json(files: list[FileState]) -> list[Object]:
    return [file._asdict() for file in files]


def with_counts(files: list[FileState]) -> Object:
    """The files as JSON, with the number in each state."""
    return {"counts": dict(Counter(file.state for file in files)), "files": as_json(files)}
