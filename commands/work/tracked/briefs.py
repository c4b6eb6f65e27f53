"""The briefs that one command uses: it records outside edits to them first, and writes their files last."""

from collections.abc import Callable, Iterable
from typing import Any

from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import TAINTED, FileState
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked.compare import Comparison, compare, read_copies
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import DOCUMENTS, PROJECT_DEFINITION, is_safe, numbered, places_of
from xledger.ledger.formats.xbrief import MAX_DOCUMENT_BYTES, MAX_SCOPE_BYTES
from xledger.ledger.scope import events
from xledger.ledger.scope.file_state import Verdict, adopter
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import REDACTED, Event, Heads, Payload
from xledger.ledger.store.kinds import fold
from xledger.ledger.store.stream import Stream
from xledger.projections.read import scopes


class Briefs:
    def __init__(self, work: Changes, keeps_event_files: Callable[[], bool]) -> None:
        self.work = work
        self.adopting = False
        """Whether new files are a tree that was there before the ledger, and so are adopted without any gate."""
        self._keeps_event_files = keeps_event_files
        self._comparisons: dict[str, Comparison] = {}
        self._bases: dict[str, Heads] = {}
        self._to_write: dict[str, None] = {}
        self._moved: dict[str, None] = {}

    def comparison(self, name: str) -> Comparison:
        """How the stream's files compared with its events when this command first looked."""
        if name not in self._comparisons:
            # A name that could not be stored has no events, and cannot even be looked up.
            stream = self.work.stream(name) if name.isprintable() else fold(name, ())
            # The definition holds the policy, so the policy cannot be asked about it.
            is_definition = name == PROJECT_DEFINITION
            has_event_files = (
                checkout_events.can_keep(self.work.checkout) if is_definition else self._keeps_event_files()
            )
            self._comparisons[name] = compare(
                self.work.project, stream, has_event_files=has_event_files, adopting=self.adopting
            )
        return self._comparisons[name]

    def in_checkout(self, name: str) -> Stream[Any]:
        """As much of the stream as this checkout has reached."""
        found = self.comparison(name)
        base = self._bases.get(name, found.base)
        return found.stream if base == found.stream.heads else found.stream.up_to(base)

    def for_gates(self, name: str) -> Stream[Scope]:
        """The events that the gates judge: all of a scope's, but of a project document only those on this branch."""
        found = self.record_edits(name)
        return self.in_checkout(name) if name in DOCUMENTS else found.stream

    def record_edits(self, name: str) -> Comparison:
        """Record what people did to the stream's readable files."""
        found = self.comparison(name)
        if name not in self._bases:
            self._bases[name] = found.base
            unrecorded = [verdict for verdict in found.verdicts if verdict.payload]
            self.work.outside_edits += [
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
        """The scope, with outside edits recorded. Refuses an unreadable file, and a conflict unless `conflicted`."""
        found = self.record_edits(name)
        found.stream.require_known()
        if found.unreadable:
            raise found.unreadable[0].refusal()
        scope = self.for_gates(name).state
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
        """Make the stream's files match this checkout's events or, with `latest`, all. Returns the unreadable files."""
        found = self.record_edits(name)
        found.stream.require_known()
        if not found.unreadable:
            self._advance(name, found.stream.heads if latest else self._bases[name])
        return found.unreadable

    def discount(self, name: str, texts: set[str]) -> None:
        """Treat the stream's files that have these texts as old copies, not as edits. The caller records the texts."""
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
        """Put the stream's unreadable files on record, and remove them."""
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

    def peek(self, name: str) -> Scope | None:
        """A scope as its file has it, even if it has a conflict or an unreadable copy."""
        return self.record_edits(name).stream.state if is_safe(name) else None

    def _record_edit(self, name: str, verdict: Verdict) -> None:
        assert verdict.payload is not None
        stream = self.work.stream(name)
        before = stream.at(self._bases[name])
        author = adopter(verdict.copy) if isinstance(verdict.payload, events.Adopted) else self.work.author
        event = self.work.add(name, verdict.payload, author, verdict.parents)
        base = stream.heads_of([*self._bases[name], event.id])
        if (after := stream.at(base) if name in DOCUMENTS else stream.state) and after.conflicts:
            self.work.notes.append(f"{name} now has conflicting changes. See: xledger ledger:conflicts")
        if self.adopting and verdict.state == "new":
            self._bases[name] = base  # adoption changes no file, not even to remove a twin
        else:
            self._advance(name, base, before)

    def _advance(self, name: str, base: Heads, before: Scope | None = None) -> None:
        """Have the file show `base`. If the scope has moved since `before`, the links to it are updated too."""
        stream = self.work.stream(name)
        if stream.redactions and not stream.ancestry(base).isdisjoint(stream.redactions):
            # A blank event is no good without its redaction, and the text that replaced it.
            base = stream.heads_of([*base, *(event.id for event in stream if event.type == REDACTED)])
        self._bases[name] = base
        self._to_write[name] = None
        after = stream.at(base)
        if before and after and after.folder and before.place.link != after.place.link:
            self._moved[name] = None

    def needed_event_files(self) -> set[str]:
        """The event files that this checkout lacks, although its briefs now show their events."""
        found = (
            (self._comparisons[name], base) for name, base in self._bases.items() if self._comparisons[name].lacking
        )
        return {each.lacking[id] for each, base in found for id in each.lacking.keys() & each.stream.ancestry(base)}

    def catch_up(self, events: list[Event]) -> None:
        """Have the files show these events too."""
        for event in events:
            stream = self.record_edits(event.stream).stream
            base = stream.heads_of([*self._bases[event.stream], event.id])
            if base != self._bases[event.stream] or event.data is None:
                self._advance(event.stream, base)
        self.update_links()

    def update_links(self) -> None:
        """For each scope that has changed folder, update the links that its parents and children have to it."""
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

    def write_files(self) -> None:
        for name in self._to_write:
            found, scope = self._comparisons[name], self.in_file(name)
            if scope is None or found.unreadable:
                continue
            texts = {verdict.copy.place.path: verdict.copy.brief.text for verdict in found.verdicts}
            present = texts.pop(scope.place.path, None)
            if present is None or normal(present) != normal(scope.brief.text):
                self.work.write(scope.place.path, scope.brief.text.encode(), present.encode() if present else None)
            for path, text in texts.items():
                self.work.write(path, None, text.encode())
