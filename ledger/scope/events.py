"""What can happen to a scope."""

from typing import Any, ClassVar

from xledger.ledger.formats.paths import DOCUMENTS, FOLDER_OF, LAYOUTS, is_safe
from xledger.ledger.formats.xbrief import MAX_DOCUMENT_BYTES, MAX_SCOPE_BYTES, Brief
from xledger.ledger.store.event import Event, Payload, payload

BLANK = "[redacted]"
BLANK_BRIEF = '{"plan": {"title": "[redacted]", "items": []}}\n'


@payload
class Authored(Payload):
    """An event that holds a whole brief and its place. It depends on no earlier payload, so those can be redacted."""

    text: str
    directory: str
    suffix: str
    status: str
    """The folder follows from this. A project document has no status and no folder."""
    reason: str | None = None

    def validate(self, stream: str) -> None:
        is_document = stream in DOCUMENTS
        if self.directory not in LAYOUTS or self.suffix not in LAYOUTS or ("/" in stream and not is_document):
            raise ValueError("it names a place outside the lifecycle folders")
        if self.status not in (("",) if is_document else FOLDER_OF):
            raise ValueError("its status is not known")
        if len(self.text.encode()) > (MAX_DOCUMENT_BYTES if is_document else MAX_SCOPE_BYTES):
            raise ValueError("its brief is over the size limit")
        Brief.parse(self.text)

    def redacted(self) -> Payload:
        blanks: dict[str, Any] = {"text": BLANK_BRIEF, "reason": None, "value": "null", "previous": "null"}
        if creation := vars(self).get("creation"):
            blanks["creation"] = [creation[0], BLANK]
        return self.but(**{key: value for key, value in blanks.items() if key in vars(self)})


class Created(Authored):
    TYPE = "scope.created"


class Ingested(Authored):
    """The brief was made from an issue. If two clones ingest the same issue, the result is one scope."""

    TYPE = "scope.ingested"


class Adopted(Authored):
    """The brief was there before the ledger. The event depends only on the file, so every clone makes the same one."""

    TYPE = "scope.adopted"


class Found(Authored):
    """Someone added the file by hand."""

    TYPE = "scope.found"


class Edited(Authored):
    TYPE = "scope.edited"


class Moved(Authored):
    """Someone changed the folder or the status by hand, so no gate was run."""

    TYPE = "scope.moved"


class Migrated(Authored):
    """The brief was converted to a newer format. Its criteria count as the same ones, even if their text changed."""

    TYPE = "scope.migrated"


class Reconstructed(Authored):
    """Worked out from a git commit, whose hash is the event's command. No gate was run. The text is the commit's."""


class Arrived(Reconstructed):
    TYPE = "history.arrived"


class Shifted(Reconstructed):
    """A commit changed the brief's status."""

    TYPE = "history.moved"


class Revised(Reconstructed):
    TYPE = "history.edited"


class Removed(Payload):
    """The brief is gone. Alone, it says that a commit deleted it. `Dropped` and `NameRetired` follow one too."""

    TYPE = "history.removed"


@payload
class Dropped(Payload):
    """Someone removed the scope on purpose. Its history stays."""

    TYPE = "scope.removed"

    reason: str


@payload
class NameRetired(Payload):
    """The scope goes on in the stream `name`. If `is_repeat`, it did so before, and late work has now followed it."""

    TYPE = "scope.name_retired"

    name: str
    reason: str | None = None
    is_repeat: bool = False

    def validate(self, stream: str) -> None:
        _require_names(self.name)


@payload
class Renamed(Payload):
    """The scope comes from the stream `former_name`. This holds what it knew there beyond its brief: see `Scope`.

    `endings` are the records of how it ended there, and `started` is when it was first activated.
    """

    TYPE, SCHEMA = "scope.renamed", 2

    names: list[str]
    former_name: str
    attestations: list[tuple[str, str, str, dict[str, Any]]]
    vouched: list[tuple[str, str]]
    closed_by_ending: list[str]
    closed_before_ending: list[str]
    unproven: list[str]
    endings: list[tuple[str | None, str]]
    started: str | None = None
    reason: str | None = None
    requeues: int = 0
    shared_name: str | None = None

    @property
    def brings_work(self) -> bool:
        return self.reason not in (LINK_UPDATE, JOINED)

    def validate(self, stream: str) -> None:
        _require_names(self.former_name, *self.names, *filter(None, [self.shared_name]))

    def redacted(self) -> Payload:
        return self.but(attestations=[], reason=None if self.brings_work else self.reason)


@payload
class Parted(Renamed):
    """The scope no longer shares the stream `former_name` with another, and keeps only what was its own there.

    It carries the same records as a `Renamed`, but `former_name` does not lead on to this scope. So what follows
    renames from one name to the next goes by the type, and leaves this out.
    """

    TYPE, SCHEMA = "scope.parted", 1


@payload
class Reopened(Payload):
    """Ended work was taken back into progress, by the `Undone` before this. `worktree` is where that was done."""

    TYPE = "scope.reopened"

    reason: str
    worktree: str


class DocumentAdopted(Adopted):
    TYPE = "document.adopted"


class DocumentMigrated(Migrated):
    TYPE = "document.migrated"


class DocumentEdited(Edited):
    TYPE = "document.edited"


@payload
class PolicyChanged(DocumentEdited):
    """`value` and `previous` are JSON text."""

    TYPE = "policy.changed"

    field: str = ""
    value: str = "null"
    previous: str = "null"


@payload
class Undone(Authored):
    """The brief as it is once the earlier event `event` has been reversed."""

    TYPE = "scope.undone"

    event: str = ""
    gated: bool = True


@payload
class Resolved(Authored):
    """The brief with each conflict resolved for the side of event `keep`. The other fields hold that side's state."""

    TYPE = "scope.resolved"
    keep: str = ""
    gated: bool = True
    holder: tuple[str | None, str | None, str] | None = None
    creation: tuple[str, str] | None = None


@payload
class Transition(Payload):
    """A change of status that passed its gate."""

    STATUS: ClassVar[str]

    reason: str | None = None


@payload
class Promoted(Transition):
    """`wip_cap_override` holds the `cap` and the `count` in progress, if `--force` was needed."""

    TYPE, STATUS = "scope.promoted", "pending"

    wip_cap_override: dict[str, int] | None = None


@payload
class Activated(Transition):
    """`worktree` is where the work is being done."""

    TYPE, STATUS = "scope.activated", "running"

    worktree: str = ""


@payload
class Completed(Transition):
    """`delivery` is what the caller said about the merge. Nothing has checked it."""

    TYPE, STATUS = "scope.completed", "completed"

    capacity_bucket: str | None = None
    delivery: dict[str, str] | None = None


class Failed(Transition):
    TYPE, STATUS = "scope.failed", "failed"


class Cancelled(Transition):
    TYPE, STATUS = "scope.cancelled", "cancelled"


class Restored(Transition):
    TYPE, STATUS = "scope.restored", "proposed"


class Blocked(Transition):
    TYPE, STATUS = "scope.blocked", "blocked"


class Unblocked(Transition):
    TYPE, STATUS = "scope.unblocked", "running"


class Demoted(Transition):
    TYPE, STATUS = "scope.demoted", "proposed"


@payload
class Requeued(Transition):
    """Active work went back to the queue. It `is_steal` if `taken_from`, who held it, may still have been at work."""

    TYPE, STATUS = "scope.requeued", "pending"

    taken_from: str | None = None
    is_steal: bool = False

    def redacted(self) -> Payload:
        return self.but(reason=BLANK)


@payload
class Delivered(Payload):
    """What the caller said about the merge of work that was completed already. Nothing has checked it."""

    TYPE = "scope.delivered"

    delivery: dict[str, str]


@payload
class Claimed(Payload):
    """The actor took over active work: through a handoff, or from another worktree of its own session."""

    TYPE = "scope.claimed"

    worktree: str


@payload
class ClausesDerived(Payload):
    """Acceptance clauses were derived from the brief's text.

    This is separate from the transition, because it quotes the brief and may have to be redacted with it.
    """

    TYPE = "scope.clauses_derived"

    clauses: list[str]

    def redacted(self) -> Payload:
        return ClausesDerived([BLANK])


@payload
class Relinked(Payload):
    """A parent or a child has moved to the path `link`."""

    TYPE = "scope.relinked"

    link: str


@payload
class Attested(Payload):
    """Evidence or a waiver for the criterion with key `item`. `wording` is a digest of its text at the time."""

    item: str
    wording: str
    reason: str | None


@payload
class EvidenceRecorded(Attested):
    """`pointer` says where the evidence can be seen."""

    TYPE = "evidence.recorded"

    kind: str
    pointer: str

    def redacted(self) -> Payload:
        return self.but(pointer=BLANK, reason=None)


@payload
class EvidenceWaived(Attested):
    """A person let the criterion go unmet."""

    TYPE = "evidence.waived"

    disposition: str
    resume_when: str | None = None
    deferred_to: str | None = None
    signature: str | None = None


LINK_UPDATE = "a linked scope was moved, renamed or removed"
"""The reason of an edit that changes only links, where `Relinked` cannot say how."""
JOINED = "several branches had each brought it from its former name"
"""The reason of a `Renamed` that brings no new work, and only puts right how those branches merge."""

TRANSITIONS = (Promoted, Activated, Completed, Failed, Cancelled, Restored, Blocked, Unblocked, Demoted, Requeued)
OF_SCOPES = (
    *(Created, Ingested, Adopted, Found, Edited, Moved, Migrated, Undone, Resolved),
    *(Arrived, Shifted, Revised, Removed),
    *(Dropped, NameRetired, Renamed, Parted, Reopened),
    *TRANSITIONS,
    *(Claimed, Delivered, ClausesDerived, Relinked, EvidenceRecorded, EvidenceWaived),
)
OF_DOCUMENTS = (DocumentAdopted, DocumentEdited, DocumentMigrated, PolicyChanged, Undone, Resolved)


def is_inherited(event: Event) -> bool:
    """Whether the event tells of what was done before there was a ledger, when no gate could be asked."""
    return event.type == Adopted.TYPE or event.type.startswith("history.")


def is_link_update(payload: Payload | None) -> bool:
    """Whether the event only follows what happened to another scope."""
    return isinstance(payload, Relinked) or (isinstance(payload, Edited) and payload.reason == LINK_UPDATE)


def _require_names(*names: str) -> None:
    if not all(map(is_safe, names)):
        raise ValueError("it holds a name that no scope can have")
