"""Scopes and documents within a unit of work: take in their files' edits first, write their files last."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from xledger.commands.services.authority import signatures
from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import current_settings
from xledger.commands.work.replication import checkout_events, publish
from xledger.commands.work.tracked.compare import TAINTED, Comparison, FileState, comparison, read_copies
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import DOCUMENTS, PROJECT_DEFINITION, is_safe, numbered, places_of
from xledger.ledger.formats.xbrief import MAX_DOCUMENT_BYTES, MAX_SCOPE_BYTES
from xledger.ledger.kinds import fold, is_brief, is_text_file
from xledger.ledger.scope import events
from xledger.ledger.scope.file_state import Verdict, adopter
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import REDACTED, Event, Heads, Payload
from xledger.ledger.store.stream import Stream
from xledger.projections.read import scopes

if TYPE_CHECKING:
    from xledger.commands.work.tracked.text_files import TextFiles


class Briefs:
    def __init__(self, work: Changes, *, adopting: bool = False) -> None:
        self.work = work
        self.recorded: list[FileState] = []
        """The outside edits that this work has taken in."""
        self._adopting = adopting
        self._comparisons: dict[str, Comparison] = {}
        self._bases: dict[str, Heads] = {}
        self._due: dict[str, None] = {}
        self._moved: dict[str, None] = {}
        work.before_commit += [self._follow_moves, self._publish, self._write_files]

    @cached_property
    def keeps_event_files(self) -> bool:
        """Whether this checkout keeps event files."""
        return self._may_keep_event_files and bool(current_settings(self.work.project)["eventFiles"].current)

    @cached_property
    def _may_keep_event_files(self) -> bool:
        return bool(self.work.checkout.repository) or checkout_events.has_folder(self.work.checkout)

    @cached_property
    def text_files(self) -> "TextFiles":
        from xledger.commands.work.tracked.text_files import TextFiles

        return TextFiles(self)

    def comparison(self, name: str) -> Comparison:
        """The stream's files as this work found them."""
        if name not in self._comparisons:
            # A name that could not be stored has no events, and cannot even be looked up.
            stream = self.work.stream(name) if name.isprintable() else fold(name, ())
            # The definition holds the policy, so the policy cannot be asked about it.
            carried = self._may_keep_event_files if name == PROJECT_DEFINITION else self.keeps_event_files
            self._comparisons[name] = comparison(self.work.project, stream, carried=carried, adopting=self._adopting)
        return self._comparisons[name]

    def lagging(self, wanted: Callable[[str], bool] | None = None) -> list[str]:
        """The streams, by default those of briefs, of which this checkout may hold less than the ledger does."""
        return (
            list(filter(wanted or is_brief, checkout_events.lagging(self.work.project)))
            if self.keeps_event_files
            else []
        )

    def in_checkout(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has reached."""
        if not is_brief(name):
            return self.text_files.in_checkout(name) if is_text_file(name) else self.with_event_files(name)
        found = self.comparison(name)
        base = self._bases.get(name, found.base)
        return found.stream if base == found.stream.heads else found.stream.up_to(base)

    def with_event_files(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has event files for."""
        stream = self.work.stream(name)
        lacking = checkout_events.lacking(self.work.project, name) if stream.events and self.keeps_event_files else {}
        if not (lacking and checkout_events.has_folder(self.work.checkout)):
            return stream
        return stream.up_to(stream.events.keys() - lacking.keys())

    def for_gates(self, name: str) -> Stream[Scope]:
        """What rules judge: the whole ledger for a scope, but for a document only this branch's part."""
        found = self.record_edits(name)
        return self.in_checkout(name) if name in DOCUMENTS else found.stream

    def record_edits(self, name: str) -> Comparison:
        """Record what people did to the stream's readable files."""
        found = self.comparison(name)
        if name not in self._bases:
            self._bases[name] = found.base
            unrecorded = [verdict for verdict in found.verdicts if verdict.payload]
            self.recorded += [
                FileState(each.copy.place.path, name, each.state, "past the gates" if each.state == "moved" else None)
                for each in unrecorded
            ]
            for verdict in unrecorded:
                self._record_edit(name, verdict)
        return found

    def in_file(self, name: str) -> Scope | None:
        """The state that this checkout's file shows."""
        return self.record_edits(name).stream.at(self._bases[name])

    def find(self, name: str, *, conflicted: bool = False) -> Scope | None:
        """The state that rules judge. It must be fit to build on, unless it may be `conflicted`."""
        found = self.record_edits(name)
        found.stream.require_known()
        if found.unreadable:
            raise found.unreadable[0].refusal()
        scope = signatures.for_the_gate(self.work.project, self.for_gates(name))
        if scope and scope.conflicts and not conflicted:
            fields = ", ".join(conflict.field for conflict in scope.conflicts)
            steps = ["ledger:record"] * any(verdict.payload for verdict in found.verdicts) + ["ledger:conflicts"]
            raise Refusal("conflict", f"{name} has conflicting changes to {fields}.", "\n".join(map(command, steps)))
        return scope

    def load(self, name: str) -> Scope:
        scope = self.find(name)
        if scope is None:
            raise Refusal("scope-not-found", f"There is no scope {name}.", command("scope:list"))
        return scope

    def apply(self, name: str, payloads: Iterable[Payload]) -> list[Event]:
        """Record a verb's events, and bring the file up to date even if there are none."""
        stream, heads = self.work.stream(name), self.for_gates(name).heads
        before, recorded = stream.at(heads), []
        for payload in payloads:
            recorded.append(self.work.add(name, payload, self.work.author, heads))
            heads = (recorded[-1].id,)
        after = stream.at(heads)
        if after and after.folder and len(after.brief.text.encode()) > MAX_SCOPE_BYTES:
            message = f"{after.place.path} would grow past the limit of {MAX_SCOPE_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Shorten the brief, or split the scope.")
        self._advance(name, heads, before)
        return recorded

    def restore(self, name: str, *, latest: bool = False) -> list[FileState]:
        """Have the stream's files made to match this checkout's events, or all. Returns the unreadable ones."""
        found = self.record_edits(name)
        found.stream.require_known()
        if not found.unreadable:
            self._advance(name, found.stream.heads if latest else self._bases[name])
        return found.unreadable

    def discount(self, name: str, texts: set[str]) -> None:
        """Take the stream's files that have these texts for old copies. The caller records the texts."""
        found = self.comparison(name)
        verdicts = [
            Verdict(each.copy, "behind") if normal(each.copy.brief.text) in texts else each for each in found.verdicts
        ]
        self._comparisons[name] = found._replace(verdicts=verdicts)

    def record_side(self, name: str, payload: events.Authored, parents: Heads) -> None:
        """Record an outside edit that was made on top of `parents`, in another checkout."""
        self.record_edits(name)
        event = self.work.add(name, payload, self.work.author, parents)
        self._advance(name, self.work.stream(name).heads_of([*self._bases[name], event.id]))

    def set_aside(self, name: str) -> None:
        """Keep the stream's unreadable files on record, and clear their places."""
        found, left = self.comparison(name), []
        for state in found.unreadable:
            if (
                state.state == "waiting"
                or state.detail == TAINTED
                or not self.work.set_aside(state.path, MAX_DOCUMENT_BYTES)
            ):
                left.append(state)
        self._comparisons[name] = found._replace(unreadable=left)

    def free_name(self, stem: str) -> str:
        return next(name for name in numbered(stem) if not self.is_taken(name))

    def is_taken(self, name: str) -> bool:
        return bool(self.work.stream(name).events) or (
            is_safe(name) and any(read_copies(self.work.checkout, places_of(name)))
        )

    def _record_edit(self, name: str, verdict: Verdict) -> None:
        assert verdict.payload is not None
        stream = self.work.stream(name)
        before = stream.at(self._bases[name])
        author = adopter(verdict.copy) if isinstance(verdict.payload, events.Adopted) else self.work.author
        event = self.work.add(name, verdict.payload, author, verdict.parents)
        base = stream.heads_of([*self._bases[name], event.id])
        if (after := stream.at(base) if name in DOCUMENTS else stream.state) and after.conflicts:
            self.work.notes.append(f"{name} now has conflicting changes. See: xledger ledger:conflicts")
        if self._adopting and verdict.state == "new":
            self._bases[name] = base  # adoption changes no file, not even to remove a twin
        else:
            self._advance(name, base, before)

    def _advance(self, name: str, base: Heads, before: Scope | None = None) -> None:
        """Given the state `before`, links follow a move."""
        stream = self.work.stream(name)
        if stream.redactions and not stream.ancestry(base).isdisjoint(stream.redactions):
            # A blank event is no good without its redaction, and the text that replaced it.
            base = stream.heads_of([*base, *(event.id for event in stream if event.type == REDACTED)])
        self._bases[name] = base
        self._due[name] = None
        after = stream.at(base)
        if before and after and after.folder and before.place.link != after.place.link:
            self._moved[name] = None

    def needed_files(self) -> set[str]:
        """The event files that this checkout lacks of the history that its files now show."""
        found = (
            (self._comparisons[name], base) for name, base in self._bases.items() if self._comparisons[name].lacking
        )
        needed = {each.lacking[id] for each, base in found for id in each.lacking.keys() & each.stream.ancestry(base)}
        return needed | (self.text_files.needed_files() if "text_files" in vars(self) else set())

    def reach(self, events: list[Event]) -> None:
        """Have the files show these events too."""
        for event in (each for each in events if is_text_file(each.stream)):
            self.text_files.reach(event)
        for event in (each for each in events if is_brief(each.stream)):
            stream = self.record_edits(event.stream).stream
            base = stream.heads_of([*self._bases[event.stream], event.id])
            if base != self._bases[event.stream] or event.data is None:
                self._advance(event.stream, base)
        self._follow_moves()

    def _publish(self) -> None:
        if self.keeps_event_files:
            publish.publish(self)

    def _follow_moves(self) -> None:
        while self._moved:
            name, _ = self._moved.popitem()
            moved = self.in_file(name)
            assert moved is not None
            relatives = {link.target for link in moved.brief.links()} | {*scopes.linking_to(self.work.db, name)}
            for relative in sorted(filter(is_safe, relatives)):
                self._relink(relative, moved)

    def _relink(self, name: str, moved: Scope) -> None:
        try:
            scope = self.find(name)
        except Refusal as refusal:
            self.work.notes.append(f"The link from {name} to {moved.name} was not updated. {refusal.message}")
            return
        links = [link for link in scope.brief.links() if link.target == moved.name] if scope else []
        if any(link.holder[link.key].removeprefix("file://") != moved.place.link for link in links):
            self.apply(name, [events.Relinked(moved.place.link)])

    def _write_files(self) -> None:
        for name in self._due:
            found, scope = self._comparisons[name], self.in_file(name)
            if scope is None or found.unreadable:
                continue
            texts = {verdict.copy.place.path: verdict.copy.brief.text for verdict in found.verdicts}
            present = texts.pop(scope.place.path, None)
            if present is None or normal(present) != normal(scope.brief.text):
                self.work.write(scope.place.path, scope.brief.text.encode(), present.encode() if present else None)
            for path, text in texts.items():
                self.work.write(path, None, text.encode())
