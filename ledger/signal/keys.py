"""The keys by which a behavioural event is found again. Two events with one key are the same event."""

from xledger.ledger.formats.exact_json import Object, object_of


def key_of(line: Object) -> str | None:
    """The key of a line of the event log, or None for an event that may be recorded any number of times."""
    name, fields = line.get("event"), object_of(line.get("payload"))
    if name == "plan:approved":
        plan = (fields.get("repository"), fields["pr_number"]) if "pr_number" in fields else fields.get("plan_ref")
        return f"{name} {(plan, fields.get('approver'), fields.get('head_sha'))!a}"
    if name == "session:interrupted":
        return interruption_key(line.get("id"))
    if name == "session:resumed":
        return f"{name} {fields.get('interrupted_id')!a}"
    return None


def interruption_key(line_id: object) -> str:
    return f"session:interrupted {line_id!a}"
