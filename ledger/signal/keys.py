"""What makes two behavioural events the same one."""

from xledger.ledger.formats.exact_json import Object, object_of


def key_of(line: Object) -> str | None:
    name, fields = line.get("event"), object_of(line.get("payload"))
    if name == "plan:approved":
        plan = (fields.get("repository"), fields["pr_number"]) if "pr_number" in fields else fields.get("plan_ref")
        return f"{name} {(plan, fields.get('approver'), fields.get('head_sha'))!a}"
    if name == "session:interrupted":
        return interruption(line.get("id"))
    return f"{name} {fields.get('interrupted_id')!a}" if name == "session:resumed" else None


def interruption(line_id: object) -> str:
    return f"session:interrupted {line_id!a}"
