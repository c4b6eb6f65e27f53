"""How far `swarm:run` has got with an epic. This only informs: a runner finds its place from the work itself."""

from typing import TypedDict

from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

STAGES = ("waiting", "building", "pull request", "needs a person", "landed", "cancelled")
WAITING, BUILDING, IN_REVIEW, STUCK, LANDED, CANCELLED = STAGES
DONE = (LANDED, CANCELLED)


class Progress(TypedDict):
    title: str
    stage: str
    detail: str
    fix: str
    pull: int | None
    since: str


class Run(TypedDict):
    epic: str
    title: str
    workers: int
    process: tuple[int, str, float, str]
    """The runner's, as a `Process`."""
    started_at: str
    stopped_at: str | None
    stories: dict[str, Progress]


@payload
class Started(Payload):
    TYPE = "swarm.started"

    epic: str
    title: str
    workers: int
    process: tuple[int, str, float, str]
    stories: dict[str, str]
    """The title of each, by its name."""


@payload
class Progressed(Payload):
    TYPE = "swarm.progressed"

    story: str
    title: str
    stage: str
    detail: str = ""
    fix: str = ""
    pull: int | None = None


@payload
class Stopped(Payload):
    TYPE = "swarm.stopped"

    exit_code: int


def _evolve(run: Run | None, payload: Payload, event: Event) -> Run | None:
    match payload:
        case Started():
            known = run["stories"] if run else {}
            stories = {
                name: known.get(name)
                or Progress(title=title, stage=WAITING, detail="", fix="", pull=None, since=event.at)
                for name, title in payload.stories.items()
            }
            return Run(
                epic=payload.epic,
                title=payload.title,
                workers=payload.workers,
                process=payload.process,
                started_at=event.at,
                stopped_at=None,
                stories=stories,
            )
        case Progressed() if run:
            was = run["stories"].get(payload.story)
            progress = Progress(
                title=payload.title,
                stage=payload.stage,
                detail=payload.detail,
                fix=payload.fix,
                pull=payload.pull or (was["pull"] if was else None),
                since=was["since"] if was and was["stage"] == payload.stage else event.at,
            )
            return {**run, "stories": {**run["stories"], payload.story: progress}}
        case Stopped() if run:
            return {**run, "stopped_at": event.at}
    return run


SWARM = Subject([Started, Progressed, Stopped], _evolve)
