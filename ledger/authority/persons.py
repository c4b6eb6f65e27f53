"""Telling a person from an agent. This trusts the name and origin that a record states, and checks no signature."""

from xledger.ledger.errors import BadUsage

OPERATOR = "operator"
"""The actor that is recorded when the caller gives no name and has no session."""

PHRASE = "mint"
"""What a person types to confirm an act."""

_HUMAN_KINDS = ("operator-cli", "operator-session", "human-event")


def is_person(actor: str) -> bool:
    name = actor.strip().lower()
    return name not in ("", "agent", "self") and not name.startswith("agent:")


def is_human_origin(origin: object) -> bool:
    """Whether a grant, a campaign or a waiver says that a person made it. The origin can come from any file."""
    if not isinstance(origin, dict):
        return False
    kind, actor = origin.get("kind"), origin.get("actor")
    if not (isinstance(kind, str) and isinstance(actor, str)):
        return False
    return kind.strip().lower() in _HUMAN_KINDS and is_person(actor)


def person_required(act: str, cause: str) -> BadUsage:
    fix = f"A person must run this in their own terminal, with --confirm, and type `{PHRASE}`."
    return BadUsage("person-required", f"Only a person may {act}, and {cause}.", fix)


def signature_standing(signer: str | None) -> str:
    return f"signed by {signer}" if signer else "unverified"
