"""Generations of the project's instructions, and which one each session has loaded.

The terms are Directive's. A surface is a group of instruction files, such as the skills. A generation is a numbered
set of their fingerprints, and the newest is the live one. A session is bound to the generation that it last read.
"""

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

SURFACES = ("payload", "version", "templates", "skills", "docs")
SOFT_SURFACES = ("docs",)
"""A change to one of these makes a session `stale_soft`. A change to any other makes it `stale_hard`."""

_REBIND = "Read the instruction files again, then run: xledger freshness:bind --confirm-payload-loaded"


@payload
class Stamped(Payload):
    """A new generation became the live one. `surfaces` has the fingerprint of each surface."""

    TYPE = "generation.stamped"

    generation: int
    surfaces: dict[str, str]
    by: str


@payload
class Bound(Payload):
    """A session was bound to a generation. `loaded` is true if the session said that it has read it."""

    TYPE = "generation.bound"

    generation: int
    surfaces: dict[str, str]
    session: str | None
    loaded: bool


class GenerationAdopted(FileAdopted):
    TYPE = "generation.adopted"


class BindAdopted(FileAdopted):
    TYPE = "generation.bind_adopted"


def stamp(live: Object | None, surfaces: dict[str, str], by: str) -> list[Payload]:
    if live and live["surfaces"] == surfaces:
        return []
    return [Stamped(live["generation"] + 1 if live else 1, surfaces, by)]


def bind(live: Object, session: str | None, *, loaded: bool) -> list[Payload]:
    return [Bound(live["generation"], live["surfaces"], session, loaded)]


def report(live: Object | None, bound: Object | None, *, has_session: bool) -> Object:
    """Compare a bind with the live generation. `has_session` says whether the caller gave its session's id."""
    differing = []
    if live and bound:
        differing = [each for each in SURFACES if live["surfaces"].get(each) != bound["surfaces"].get(each)]
    hard = [each for each in differing if each not in SOFT_SURFACES]
    state, guidance = _state(live, bound, differing, hard, has_session=has_session)
    return {
        "boundGeneration": bound and bound["boundGeneration"],
        "liveGeneration": live and live["generation"],
        "boundContentVersion": bound and bound["contentVersion"],
        "liveContentVersion": live and live["contentVersion"],
        "state": state,
        "differingSurfaces": differing,
        "hardDiffs": hard,
        "softDiffs": [each for each in differing if each in SOFT_SURFACES],
        "ready": state == "current",
        "rebindGuidance": guidance,
        "midMissionSafety": "Note where the work stands before you reload. An empty context is not finished work.",
        "live": live,
        "bound": bound,
    }


def _state(
    live: Object | None, bound: Object | None, differing: list[str], hard: list[str], *, has_session: bool
) -> tuple[str, str]:
    """The state, and what to do about it. To be current, a session must name itself and say that it read the files."""
    if not (live and bound):
        return "unbound", _REBIND
    if hard or (not differing and live["generation"] != bound["boundGeneration"]):
        return "stale_hard", _REBIND
    if not has_session:
        return "unbound", "Say which session you are, with --session-id or DEFT_SESSION_ID."
    if not bound.get("payloadLoaded"):
        return "unbound", _REBIND
    return ("stale_soft", _REBIND) if differing else ("current", "")


def evolve(state: Object | None, payload: Payload, event: Event) -> Object | None:
    match payload:
        case FileAdopted():
            return dict(payload.state)
        case Stamped():
            return {
                "schemaVersion": 1,
                "generation": payload.generation,
                "contentVersion": payload.surfaces["version"],
                "stampedAt": timestamp(event.at),
                "stampedBy": payload.by,
                "surfaces": payload.surfaces,
            }
        case Bound():
            return {
                "schemaVersion": 1,
                "boundGeneration": payload.generation,
                "boundAt": timestamp(event.at),
                "contentVersion": payload.surfaces.get("version"),
                "surfaces": payload.surfaces,
                **({"sessionId": payload.session} if payload.session else {}),
                "payloadLoaded": payload.loaded,
            }
    return state


GENERATION = Subject([Stamped, GenerationAdopted], evolve)
BIND = Subject([Bound, BindAdopted], evolve)
