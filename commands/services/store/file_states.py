"""Describing the files that differ from the ledger. Results and refusals both do so, in the same words."""

from collections import Counter

from xledger.commands.work.file_state import ANCESTOR_FIX, REFUSED_FIX, UNRECORDED, FileState
from xledger.ledger.formats.exact_json import Object

_SHOWN = 20
_UNUSABLE = ("unreadable", "refused", "waiting")
_REMEDIES = {
    **dict.fromkeys(UNRECORDED, "To record the changes: xledger ledger:record"),
    **dict.fromkeys(("missing", "stale"), "To restore the files: xledger ledger:rebuild"),
    "behind": "To catch this checkout up with the whole ledger: xledger ledger:rebuild --latest",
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
    return list(dict.fromkeys(_REMEDIES[file.state] for file in files))


def as_json(files: list[FileState]) -> list[Object]:
    return [file._asdict() for file in files]


def with_counts(files: list[FileState]) -> Object:
    """The files as JSON, with the number in each state."""
    return {"counts": dict(Counter(file.state for file in files)), "files": as_json(files)}
