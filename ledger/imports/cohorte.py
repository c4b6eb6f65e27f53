"""cohorte's spec files, decision journal and backlog."""

import re
from collections.abc import Iterator

from xledger.ledger.digest import digest
from xledger.ledger.formats import cohorte_spec
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import slug_of
from xledger.ledger.imports import markdown_file
from xledger.ledger.imports.item import Item
from xledger.ledger.times import instant

SOURCE = "cohorte"
STATUSES = {"draft": "proposed", "frozen": "pending", "blocked": "blocked"}
STATUSES |= dict.fromkeys(("in-progress", "in-review", "shipped"), "running")
BUILDABLE = ("frozen", "in-progress", "in-review", "blocked")

_DECISION = r"[-*] +([0-9-]{10}) · ([^·]+?) · (.+?)(?: · supersedes ([0-9-]{10}) ([^·]+?))?(?: · ([^·\s]+))?"


def spec(path: str, text: str, *, has_landed: bool) -> Item | None:
    """None for any other file. `shipped` means only that a pull request is open, unless that text `has_landed`."""
    if not (fields := cohorte_spec.fields_of(text)):
        return None
    name, theirs = (
        fields["feature_id"] or path.removeprefix("specs/").removesuffix(".md"),
        fields.get("status", "").lower(),
    )
    sections = markdown_file.sections(markdown_file.split(text).body)
    goal, done = (
        next((part for title, part in sections.items() if re.match(pattern, title, re.IGNORECASE)), "")
        for pattern in (r"§?1\b|goal", r"§?9\b|.*\b(?:dod|definition of done)\b")
    )
    remediation = markdown_file.criteria_in(sections.get("Remediation", ""), only_boxes=True)
    return Item(
        name,
        fields.get("title") or name,
        "completed" if theirs == "shipped" and has_landed else STATUSES.get(theirs, "proposed"),
        fields.get("created", ""),
        narratives={"Overview": goal, "Specification": f"All that is asked for is in {path}. Read it first."},
        criteria=[
            *markdown_file.criteria_in(done, only_boxes=True),
            *((f"Mended: {finding}", False) for finding, is_ticked in remediation if not is_ticked),
        ],
        path=path,
        lost=[f"the unknown status {theirs}"] * (theirs not in ("", *STATUSES)),
    )


def decisions(text: str) -> tuple[dict[str, Object], list[str]]:
    """A record for each line, by the name of its file, and the lines that are left out.

    A record has only what the line says, and so less than `decision:write` asks for.
    """
    records, retired, left_out = dict[str, Object](), dict[str, str](), list[str]()
    lines = [
        (name.lower(), line.strip())
        for name, part in markdown_file.sections(text).items()
        for line in part.splitlines()
        if line.startswith(("- ", "* "))
    ]
    for section, line in sorted(lines, key=lambda each: (each[1][2:12], each[0] != "superseded")):
        if not ((found := re.fullmatch(_DECISION, line)) and instant(found[1])):
            left_out.append(line)
            continue
        date, area, said, earlier_date, earlier_area, feature = found.groups()
        decision, _, reason = said.partition(" — because ")
        own = f"{slug_of(decision, 50)}-{digest(said.encode(errors='replace'))[:4]}"
        record = {"schemaVersion": "deft.decision.v1", "id": own, "decision": decision, "whyWinner": reason}
        overruled = [
            name for name, e in records.items() if (e["timestamp"][:10], e["tags"][0]) == (earlier_date, earlier_area)
        ]
        # Date and area need not be unique. The line that was moved down is then the one that is meant.
        overruled = overruled if len(overruled) == 1 else [each for each in overruled if each in retired][:1]
        retired = {name: each for name, each in retired.items() if name not in overruled}
        records[f"{date}-{own}"] = record | {
            "timestamp": f"{date}T00:00:00Z",
            "tags": [area, *filter(None, [feature])],
            "supersedes": overruled,
        }
        retired |= {f"{date}-{own}": line} if section == "superseded" else {}
    # With nothing to supersede it, such a line would come back into force.
    return {name: each for name, each in records.items() if name not in retired}, left_out + list(retired.values())


def findings(text: str) -> Iterator[tuple[str | None, tuple[str, str, str]]]:
    """For each open box, the feature that deferred it, and its id, domain and text."""
    for domain, part in markdown_file.sections(text).items():
        for line, is_ticked in markdown_file.criteria_in(part, only_boxes=True):
            finding, _, feature = line.partition(" · deferred:")
            if not is_ticked:
                yield (
                    feature.strip() or None,
                    (digest(f"{domain} {finding}".encode(errors="replace"))[:8], domain or "shared", finding),
                )
