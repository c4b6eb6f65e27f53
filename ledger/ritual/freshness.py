"""Generations of the project's instructions, and which one each session has loaded."""

from xledger.ledger.adopted_file import FileAdopted
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject
from xledger.ledger.times import timestamp

SURFACES = ("payload", "version", "templates", "skills", "docs")
SOFT_SURFACES = ("docs",)
EXIT_CODES = {"current": 0, "stale_soft": 1, "unbound": 1, "stale_hard": 2}


@payload
class Stamped(Payload):
    """`surfaces` holds a fingerprint of each."""

    TYPE = "generation.stamped"

    generation: int
    surfaces: dict[str, str]
    by: str


@payload
class Bound(Payload):
    """`loaded` is the session's word that it has read this generation."""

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


def report(live: Object | None, bound: Object | None, *, pinned: bool) -> Object:
    """Only a session that named itself, and said that it loaded the surfaces, is ever current."""
    differing = [
        each for each in SURFACES if live and bound and live["surfaces"].get(each) != bound["surfaces"].get(each)
    ]
    hard = [each for each in differing if each not in SOFT_SURFACES]
    rebind = "Read the instruction files again, then run: xledger freshness:bind --confirm-payload-loaded"
    if not (live and bound):
        state, guidance = "unbound", rebind
    elif hard or (not differing and live["generation"] != bound["boundGeneration"]):
        state, guidance = "stale_hard", rebind
    elif not pinned:
        state, guidance = "unbound", "Say which session you are, with --session-id or DEFT_SESSION_ID."
    elif not bound.get("payloadLoaded"):
        state, guidance = "unbound", rebind
    else:
        state, guidance = ("stale_soft", rebind) if differing else ("current", "")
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


def evolve(state: Object | None, payload: Payload, event: Event) -> Object | None:
    at = timestamp(event.at)
    match payload:
        case FileAdopted():
            return dict(payload.state)
        case Stamped():
            stamped = {"generation": payload.generation, "contentVersion": payload.surfaces["version"], "stampedAt": at}
            return {"schemaVersion": 1, **stamped, "stampedBy": payload.by, "surfaces": payload.surfaces}
        case Bound():
            bound = {
                "boundGeneration": payload.generation,
                "boundAt": at,
                "contentVersion": payload.surfaces.get("version"),
            }
            session = {"sessionId": payload.session} if payload.session else {}
            return {
                "schemaVersion": 1,
                **bound,
                "surfaces": payload.surfaces,
                **session,
                "payloadLoaded": payload.loaded,
            }
    return state


GENERATION = Subject([Stamped, GenerationAdopted], evolve)
BIND = Subject([Bound, BindAdopted], evolve)
