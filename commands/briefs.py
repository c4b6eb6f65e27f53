"""Scopes and documents within a unit of work: take in their files' edits first, write their files last."""

from collections.abc import Iterable
from contextlib import suppress

from commands.survey import FileState, Survey, read_copies, survey
from commands.work import Work
from ledger.errors import Refusal, command
from ledger.formats.exact_json import Unreadable, normal
from ledger.formats.places import is_safe, places_of
from ledger.formats.xbrief import MAX_DOCUMENT_BYTES, MAX_SCOPE_BYTES
from ledger.kinds import fold
from ledger.scope import events
from ledger.scope.copies import Verdict, adopter
from ledger.scope.state import Scope
from ledger.store.event import Event, Heads, Payload
from projections import scopes


class Briefs:
    def __init__(self, work: Work, *, adopting: bool = False) -> None:
        self.work = work
        self.recorded: list[FileState] = []
        """The outside edits that this work has taken in."""
        self.relinked: list[str] = []
        self._adopting = adopting
        self._surveys: dict[str, Survey] = {}
        self._bases: dict[str, Heads] = {}
        self._due: dict[str, None] = {}
        self._moved: dict[str, None] = {}
        work.before_commit += [self._follow_moves, self._write_files]

    def survey(self, name: str) -> Survey:
        """The stream's files as this work found them."""
        if name not in self._surveys:
            # A name that could not be stored has no events, and cannot even be looked up.
            stream = self.work.stream(name) if name.isprintable() else fold(name, ())
            self._surveys[name] = survey(self.work.checkout, stream, stream.heads, adopting=self._adopting)
        return self._surveys[name]

    def take_in(self, name: str) -> Survey:
        """Record what people did to the stream's readable files."""
        found = self.survey(name)
        if name not in self._bases:
            self._bases[name] = found.base
            unrecorded = [verdict for verdict in found.verdicts if verdict.what]
            self.recorded += [
                FileState(each.copy.place.path, name, each.state, "past the gates" if each.state == "moved" else None)
                for each in unrecorded
            ]
            for verdict in unrecorded:
                self._take_in(name, verdict)
        return found

    def local(self, name: str) -> Scope | None:
        """The state that this checkout's file shows."""
        return self.take_in(name).stream.at(self._bases[name])

    def find(self, name: str) -> Scope | None:
        """The state that rules judge, which is the whole ledger's. It must be fit to build on."""
        found = self.take_in(name)
        found.stream.require_known()
        if found.unreadable:
            raise found.unreadable[0].refusal()
        scope = found.stream.state
        if scope and scope.conflicts:
            fields = ", ".join(conflict.field for conflict in scope.conflicts)
            raise Refusal("conflict", f"{name} has conflicting changes to {fields}.", command("ledger:conflicts"))
        return scope

    def load(self, name: str) -> Scope:
        scope = self.find(name)
        if scope is None:
            raise Refusal("scope-not-found", f"There is no scope {name}.", command("scope:list"))
        return scope

    def apply(self, name: str, payloads: Iterable[Payload]) -> list[Event]:
        """Record a verb's events, and bring the file up to date even if there are none."""
        stream = self.take_in(name).stream
        before = stream.state
        recorded = self.work.record(name, payloads)
        after = stream.state
        if after and after.folder and len(after.brief.text.encode()) > MAX_SCOPE_BYTES:
            message = f"{after.place.path} would grow past the limit of {MAX_SCOPE_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Shorten the brief, or split the scope.")
        self._advance(name, stream.heads, before)
        return recorded

    def restore(self, name: str) -> list[FileState]:
        """Have the stream's files made to match this checkout's events. Returns the unreadable ones."""
        found = self.take_in(name)
        found.stream.require_known()
        self._due[name] = None
        return found.unreadable

    def set_aside(self, name: str) -> None:
        """Keep the stream's unreadable files on record, and clear their places."""
        found, left = self.survey(name), []
        for state in found.unreadable:
            content = None
            with suppress(Unreadable):
                content = self.work.checkout.read(state.path, MAX_DOCUMENT_BYTES)
            if content is None:
                left.append(state)
            else:
                self.work.keep(state.path, content)
                self.work.write(state.path, None, content)
        self._surveys[name] = found._replace(unreadable=left)

    def is_taken(self, name: str) -> bool:
        return bool(self.work.stream(name).events) or (
            is_safe(name) and any(read_copies(self.work.checkout, places_of(name)))
        )

    def _take_in(self, name: str, verdict: Verdict) -> None:
        assert verdict.what is not None
        stream = self.work.stream(name)
        before = stream.at(self._bases[name])
        author = adopter(verdict.copy) if isinstance(verdict.what, events.Adopted) else self.work.author
        event = self.work.add(name, verdict.what, author, verdict.parents)
        base = stream.heads_of([*self._bases[name], event.id])
        if (after := stream.state) and after.conflicts:
            self.work.notes.append(f"{name} now has conflicting changes. See: xledger ledger:conflicts")
        if self._adopting and verdict.state == "new":
            self._bases[name] = base  # adoption changes no file, not even to remove a twin
        else:
            self._advance(name, base, before)

    def _advance(self, name: str, base: Heads, before: Scope | None) -> None:
        self._bases[name] = base
        self._due[name] = None
        after = self.work.stream(name).at(base)
        if before and after and after.folder and before.place.link != after.place.link:
            self._moved[name] = None

    def _follow_moves(self) -> None:
        while self._moved:
            name, _ = self._moved.popitem()
            moved = self.local(name)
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
            self.relinked.append(name)

    def _write_files(self) -> None:
        for name in self._due:
            found, scope = self._surveys[name], self.local(name)
            if scope is None or found.unreadable:
                continue
            texts = {verdict.copy.place.path: verdict.copy.brief.text for verdict in found.verdicts}
            present = texts.pop(scope.place.path, None)
            if present is None or normal(present) != normal(scope.brief.text):
                self.work.write(scope.place.path, scope.brief.text.encode(), present.encode() if present else None)
            for path, text in texts.items():
                self.work.write(path, None, text.encode())
