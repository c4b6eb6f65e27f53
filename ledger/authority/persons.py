"""Whether a record says that a person made it. The test is structural: nothing is signed."""

OPERATOR = "operator"
"""The actor where no name and no session is given."""

_HUMAN_KINDS = ("operator-cli", "operator-session", "human-event")


def is_person(actor: str) -> bool:
    name = actor.strip().lower()
    return name not in ("", "agent", "self") and not name.startswith("agent:")


def is_human_origin(origin: object) -> bool:
    if not isinstance(origin, dict):
        return False
    kind, actor = origin.get("kind"), origin.get("actor")
    return (
        isinstance(kind, str) and isinstance(actor, str) and kind.strip().lower() in _HUMAN_KINDS and is_person(actor)
    )
