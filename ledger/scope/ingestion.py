"""The brief that an issue becomes. Anyone can write an issue, so its text is never used as a path or as a command."""

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.scope.creation import new_brief
from xledger.ledger.scope.events import Ingested
from xledger.ledger.times import timestamp


def ingest(layout: str, at: str, ref: Ref, url: str, issue: Object, criteria: list[str]) -> Ingested:
    """Every criterion starts open, even if its box is ticked in the issue, because a tick is not evidence."""
    title = " ".join(issue["title"].split()) or f"Issue {ref.number}"
    narratives = {"Description": title, "Origin": f"Ingested from {url}", "Overview": issue["body"]}
    plan = {
        "title": title,
        "status": "proposed",
        "narratives": {key: text for key, text in narratives.items() if text},
        "items": [{"title": text, "status": "pending"} for text in criteria],
        **({"tags": issue["labels"]} if issue["labels"] else {}),
        "references": [{"uri": url, "type": f"x-{layout}/github-issue", "title": f"Issue #{ref.number}: {title}"}],
        "created": timestamp(at),
        "updated": timestamp(at),
    }
    return Ingested(new_brief(layout, plan).text, layout, layout, "proposed", f"ingested from {ref}")
