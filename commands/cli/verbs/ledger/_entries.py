"""How `ledger:log` and `scope:history` word one event."""

from xledger.commands.adapters import clock
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.lease.owners import labelled
from xledger.ledger.proof.builders import Party
from xledger.ledger.wording import one_line


def entry_line(entry: Object, *, with_stream: bool) -> str:
    parts = (
        clock.shown(entry["at"]),
        entry["id"][:12],
        entry["type"],
        entry["stream"] if with_stream else None,
        str(Party(entry["actor"], entry["session"], entry["person"])),
        _authority(entry["authority"]) if entry["authority"] else None,
        entry["summary"],
        f"[{entry['standing']}]" if entry.get("standing", "here") != "here" else None,
        *map(_finding, entry.get("findings", ())),
    )
    return "  ".join(filter(None, map(one_line, parts)))


def _finding(finding: Object) -> str:
    return f"[{finding['kind']}]" if finding["status"] == "open" else f"[{finding['kind']}, {finding['status']}]"


def _authority(authority: Object) -> str:
    phrases = []
    if "lease" in authority:
        phrases.append(f"as {authority.get('role')} under {labelled(authority['lease'])}'s lease")
    if "grant" in authority:
        phrases.append(f"under {authority['grant']}")
    return " ".join(phrases)
