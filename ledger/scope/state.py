"""The state of a scope. A project document has the same state, with no status and no folder."""

from xledger.ledger.authority.persons import OPERATOR
from xledger.ledger.digest import digest
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.paths import Place
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import Criterion, criteria
from xledger.ledger.scope.vouched import Vouched
from xledger.ledger.store import notes

OPEN = ("pending", "proposed", "running")
_CLOSED = ("completed", "complete", "failed", "cancelled", "blocked", "draft", "approved", "auto")


class Holder(NamedTuple):
    """Who activated a scope, and where."""

    actor: str | None
    session: str | None
    worktree: str

    @property
    def owner(self) -> object:
        """What tells one holder from another: the actor and session or, if neither was given, the worktree."""
        return self if (self.actor, self.session) == (OPERATOR, None) else (self.actor, self.session)


class Attestation(NamedTuple):
    """Evidence or a waiver that a verb recorded: `record` belongs under `field` of the item."""

    item: str
    wording: str
    field: str
    record: Object


class Conflict(NamedTuple):
    """The branches that end in `heads` disagree about `field`."""

    field: str
    heads: tuple[str, ...]


class Creation(NamedTuple):
    """What tells a scope from another of the same name. `event` is empty if the scope was added by hand."""

    event: str
    title: str

    @property
    def marks(self) -> list[str]:
        """What stands for the scope in its reviews and comments, which note the first."""
        return [digest(each.encode(errors="replace"))[:12] for each in self if each]

    def clashes(self, other: "Creation") -> bool:
        return self.event != other.event if self.event and other.event else self.title != other.title


class Scope(NamedTuple):
    place: Place
    brief: Brief
    status: str
    head: str
    """The last event folded in."""
    revision: str
    """The last event that held the whole brief."""
    creation: Creation | None = None
    """None for an adopted scope."""
    gated: bool = True
    """False when someone set the status by hand."""
    holder: Holder | None = None
    attestations: tuple[Attestation, ...] = ()
    vouched: Vouched = Vouched()
    """Under any other terms than it has here, a piece of evidence or a waiver is stale."""
    closed_by_ending: frozenset[str] = frozenset()
    """The statuses that failing or cancelling the scope has put on its open items."""
    closed_before_ending: frozenset[str] = frozenset()
    """The keys of the items that had such a status before the scope failed or was cancelled."""
    conflicts: tuple[Conflict, ...] = ()
    kept: str = ""
    """The event whose side won when a conflict was last resolved."""
    unproven: frozenset[str] = frozenset()
    """The keys of the criteria that a merge put beside a completion, which therefore never met them."""
    names: tuple[str, ...] = ()
    """Every name that it has had, in order. Empty if it was never renamed."""
    requeues: int = 0
    """How often it has been given back to the queue. A merge tells by this which side did so."""
    shared_name: str | None = None
    """A name that another scope had too, until a resolution gave it to one of them."""

    @property
    def name(self) -> str:
        return self.place.stream

    @property
    def first_name(self) -> str:
        """Its reviews and its tokens stay under this name, whatever it is called later."""
        return self.names[0] if self.names else self.name

    @property
    def former_names(self) -> tuple[str, ...]:
        return tuple(each for each in self.names if each != self.name)

    @property
    def lost_name(self) -> str | None:
        """The shared name, if it went to the other scope."""
        return None if self.shared_name in (self.name, *self.names) else self.shared_name

    @property
    def folder(self) -> str:
        return self.place.folder

    def is_open(self, criterion: Criterion) -> bool:
        """An item that was closed only because the scope failed or was cancelled still counts as open.

        Otherwise, failing a scope and then completing it would pass any gate.
        """
        status = criterion.item.status
        if status not in _CLOSED or criterion.key in self.unproven:
            return True
        return status in self.closed_by_ending and criterion.key not in self.closed_before_ending

    def is_attested(self, criterion: Criterion) -> bool:
        """Whether a verb recorded the criterion's evidence or waiver. If not, someone typed it into the brief."""
        key, wording = criterion.key, criterion.wording
        return any(
            criterion.item.fields.get(each.field) == each.record
            for each in self.attestations
            if each.item == key or each.wording == wording
        )

    @property
    def note(self) -> dict[str, str]:
        """What a review, a run or a comment notes, to say which scope it is about."""
        marks = self.creation.marks if self.creation and not self.conflicts else []
        return {notes.SCOPE: marks[0]} if marks else {}

    def is_other_than(self, other: "Scope") -> bool:
        """Whether the two are different scopes that were made under one name."""
        return bool(self.creation and other.creation and self.creation.clashes(other.creation))

    def left_unproven(self) -> frozenset[str]:
        """What `unproven` is once a conflict is resolved. A completion ticks every criterion that it has seen."""
        if self.status != "completed":
            return frozenset()
        return self.unproven.union(each.key for each in criteria(self.brief) if each.item.status in OPEN)
