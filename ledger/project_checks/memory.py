"""Project memory: the documents that agents work from, as a person last approved them.

Each set of documents has a stream of its own, named by its digest. So branches cannot conflict over it.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event import Event, Payload, payload
from xledger.ledger.store.stream import Subject

STALE, UNAPPROVED, APPROVED = "stale", "unapproved", "approved"
DEPENDENCIES = ["package.json", "pyproject.toml", "requirements*.txt", "go.mod", "Cargo.toml", "Gemfile", "pom.xml"]
"""A change of dependency makes the memory stale too."""
CANONICAL = ("payload", "skills", "ownership")
"""The categories whose documents bind. All others are supporting."""

Sources = Mapping[str, Mapping[str, str]]
"""By category, the digest of each file."""


@payload
class Reconciled(Payload):
    TYPE = "memory.reconciled"

    revision: int
    sources: dict[str, dict[str, str]]


@payload
class Approved(Payload):
    TYPE = "memory.approved"

    reason: str | None
    signature: str | None = None


class Memory(NamedTuple):
    revision: int = 0
    sources: Sources = MappingProxyType({})
    approvals: Sequence[Event] = ()


def stream_of(digest: str) -> str:
    return f"memory/{digest[:32]}"


def conflicts(sources: Sources) -> list[str]:
    """The files that are both canonical and supporting."""
    binding = {path for name in CANONICAL for path in sources.get(name, ())}
    return sorted({path for name, files in sources.items() if name not in CANONICAL for path in files} & binding)


def changes(earlier: Sources, now: Sources) -> list[str]:
    before, after = (
        {(name, *file) for name, files in each.items() for file in files.items()} for each in (earlier, now)
    )
    return sorted({path for _, path, _ in before ^ after})


def require_approved(standing: str) -> None:
    if standing != APPROVED:
        steps = [command("project-memory:reconcile")] * (standing == STALE)
        steps.append(command("project-memory:approve", "--confirm"))
        raise GateRefusal(f"memory-{standing}", f"The project memory is {standing}.", "\n".join(steps))


def _evolve(state: Memory | None, payload: Payload, event: Event) -> Memory:
    memory = state or Memory()
    if isinstance(payload, Reconciled):
        return memory._replace(revision=payload.revision, sources=payload.sources)
    return memory._replace(approvals=(*memory.approvals, event)) if isinstance(payload, Approved) else memory


MEMORY = Subject([Reconciled, Approved], _evolve)
