"""The briefs that one command uses: it records outside edits to them first, and writes their files last."""

from collections.abc import Callable, Mapping, Sequence

from xledger.commands.work.changes import Changes
from xledger.commands.work.file_state import TAINTED, FileState
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked.base import TrackedFiles
from xledger.commands.work.tracked.compare import Comparison, compare, read_copies
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.formats.paths import PROJECT_DEFINITION, Place, is_safe, numbered, places_of
from xledger.ledger.formats.xbrief import MAX_DOCUMENT_BYTES
from xledger.ledger.scope import events
from xledger.ledger.scope.file_state import Verdict, adopter
from xledger.ledger.scope.late_work import Move, all_names, has_other_names, next_move
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Heads, Payload
from xledger.ledger.store.kinds import fold


class Briefs(TrackedFiles[Scope]):
    def __init__(self, work: Changes, keeps_event_files: Callable[[], bool]) -> None:
        super().__init__(work)
        self.adopting = False
        """Whether new files are a tree that was there before the ledger, and so are adopted without any gate."""
        self.listed: Mapping[str, list[Place]] = {}
        """Where each stream's files are, if the folders have been listed. That spares looking in twenty places."""
        self.moved: dict[str, None] = {}
        """The scopes whose paths have changed, so that the links to them are still to be updated."""
        self._keeps_event_files = keeps_event_files
        self._comparisons: dict[str, Comparison] = {}
        self._renames: dict[str, tuple[str, str]] | None = None

    def comparison(self, name: str) -> Comparison:
        """How the stream's files compared with its events when this command first looked."""
        if name not in self._comparisons:
            found = self._compare(name)
            if not self.adopting and found.is_new_or_missing():
                found = found._replace(renamed=self._renamed_by_hand(name))
            self._comparisons[name] = found
            if has_other_names(found.stream) and (move := next_move(name, self.in_checkout)):
                self._comparisons[name] = found._replace(late_work=(move.source.name, move.new))
                if name == move.new and any(each.payload for each in found.verdicts):
                    self._discount_moved_by_git(move)
        return self._comparisons[name]

    def record_edits(self, name: str) -> Comparison:
        """Record what people did to the stream's readable files."""
        if name not in self._bases:
            if renamed := self.comparison(name).renamed:
                self.work.outside_edits += self.comparison(renamed[1]).states()
                self.rename(*renamed)
            self._record_files(name)
            self.gather_late_work(name)
        return self.comparison(name)

    def gather_late_work(self, name: str) -> None:
        """Move what a merge has brought under the scope's other names to the name that it has now."""
        if not has_other_names(self.work.stream(name)):
            return
        names = all_names(name, self.in_checkout)
        if any(self.comparison(each).unreadable for each in names):
            return
        for each in names:
            self._record_files(each)
        while move := next_move(name, self.in_checkout):
            self._move(move)

    def find_here(self, name: str) -> Scope | None:
        """As `in_file`, but it refuses an unreadable file and a conflict."""
        self.require_usable(name)
        return self._unconflicted(name, self.in_file(name))

    def relink(self, name: str, rule: Callable[[Scope], Sequence[Payload]]) -> None:
        """Record a change of links on exactly what is here, so that none of the brief's other history comes along."""
        if (scope := self.find_here(name)) and (payloads := rule(scope)):
            self._record_on(name, self._bases[name], payloads)

    def rename(self, old: str, new: str, reason: str | None = None) -> list[Event]:
        """Give what is here of a scope a new name. Returns the events of the new stream."""
        self._comparisons[old] = self.comparison(old)._replace(renamed=None)
        self.record_edits(old)
        self._comparisons[new] = found = self._compare(new)
        self._bases[new] = found.base
        recorded = self._move(Move(self.in_checkout(old), new, found.base, reason=reason))
        self._comparisons[new] = self._compare(new)  # a file that was renamed by hand may have been edited too
        del self._bases[new]
        self._record_files(new)
        return recorded

    def restore(self, name: str, *, latest: bool = False) -> list[FileState]:
        """Make the stream's files match this checkout's events or, with `latest`, all. Returns the unreadable files."""
        found = self.record_edits(name)
        found.stream.require_known()
        if not found.unreadable:
            self._advance(name, found.stream.heads if latest else self._bases[name])
        return found.unreadable

    def discount(self, name: str, texts: set[str], edits: Sequence[Verdict]) -> None:
        """Treat the stream's files that have these texts as git's work. The `edits` are recorded in their place."""
        found = self.comparison(name)
        verdicts = [
            Verdict(each.copy, "behind") if normal(each.copy.brief.text) in texts else each for each in found.verdicts
        ]
        self._comparisons[name] = found._replace(verdicts=verdicts, from_git=(*edits,))

    def set_aside(self, name: str, *, quiet: bool = False) -> None:
        """Put the stream's unreadable files on record, and remove them."""
        found, left = self.comparison(name), []
        for state in found.unreadable:
            if (
                state.state == "waiting"
                or state.detail == TAINTED
                or not self.work.set_aside(state.path, MAX_DOCUMENT_BYTES, quiet=quiet)
            ):
                left.append(state)
        self._comparisons[name] = found._replace(unreadable=left)

    def free_name(self, stem: str) -> str:
        return next(name for name in numbered(stem) if not self.is_taken(name))

    def is_taken(self, name: str) -> bool:
        """Shelved work keeps its name too, since it may return."""
        has_events = bool(self.work.stream(name).events) or name in self.work.project.shelved
        return has_events or (is_safe(name) and any(read_copies(self.work.checkout, places_of(name))))

    def _compare(self, name: str) -> Comparison:
        # A name that could not be stored has no events, and cannot even be looked up.
        stream = self.work.stream(name) if name.isprintable() else fold(name, ())
        # The definition holds the policy, so the policy cannot be asked about it.
        is_definition = name == PROJECT_DEFINITION
        has_event_files = checkout_events.can_keep(self.work.checkout) if is_definition else self._keeps_event_files()
        return compare(
            self.work.project,
            stream,
            has_event_files=has_event_files,
            adopting=self.adopting,
            places=self.listed.get(name),
        )

    def _renamed_by_hand(self, name: str) -> tuple[str, str] | None:
        from xledger.commands.work.tracked import renames

        if self._renames is None:
            self._renames = renames.by_hand(self.work.project, self._compare)
        return self._renames.get(name)

    def _record_files(self, name: str) -> None:
        if name in self._bases:
            return
        found = self.comparison(name)
        self._bases[name] = found.base
        unrecorded = [verdict for verdict in found.verdicts if verdict.payload]
        self.work.outside_edits += [
            FileState(each.copy.place.path, name, each.state, "past the gates" if each.state == "moved" else None)
            for each in unrecorded
        ]
        for verdict in (*unrecorded, *found.from_git):
            self._record_edit(name, verdict)

    def _discount_moved_by_git(self, move: Move) -> None:
        """Git follows a rename, so the new file may show the late work already. That is nobody's edit."""
        from xledger.ledger.scope import renaming

        found = self._comparisons[move.new]
        trial, parents = found.stream.up_to(found.base), move.parents
        for payload in renaming.arrival(move.source, move.new, move.reason):
            parents = (trial.add(payload, self.work.author, parents).id,)
        if scope := trial.state:
            copies = (each.copy for each in found.verdicts if each.copy.place == scope.place)
            texts = {normal(each.brief.text) for each in copies if each.brief.means(scope.brief)}
            self.discount(move.new, texts, found.from_git)

    def _move(self, move: Move) -> list[Event]:
        from xledger.ledger.scope import renaming

        old, parents, recorded = move.source.name, move.parents, []
        for payload in renaming.arrival(move.source, move.new, move.reason):
            recorded.append(self.work.add(move.new, payload, self.work.author, parents))
            parents = (recorded[-1].id,)
        self._advance(move.new, self.work.stream(move.new).heads_of([*self._bases[move.new], *parents]))
        self._record_on(old, self._bases[old], renaming.departure(move.new, move.reason, is_repeat=move.is_repeat))
        self.moved[move.new] = None
        return recorded

    def _found_base(self, name: str) -> Heads:
        return self.comparison(name).base

    def require_usable(self, name: str) -> None:
        """Record outside edits, and refuse a file that cannot be read or an event from a newer release."""
        found = self.record_edits(name)
        found.stream.require_known()
        if found.unreadable:
            raise found.unreadable[0].refusal()

    def _unconflicted(self, name: str, scope: Scope | None) -> Scope | None:
        if scope and scope.conflicts:
            fields = ", ".join(conflict.field for conflict in scope.conflicts)
            is_edited = any(verdict.payload for verdict in self.comparison(name).verdicts)
            steps = ["ledger:record"] * is_edited + ["ledger:conflicts"]
            raise Refusal("conflict", f"{name} has conflicting changes to {fields}.", "\n".join(map(command, steps)))
        return scope

    def _record_edit(self, name: str, verdict: Verdict) -> None:
        assert verdict.payload is not None
        stream = self.work.stream(name)
        before = stream.at(self._bases[name])
        author = adopter(verdict.copy) if isinstance(verdict.payload, events.Adopted) else self.work.author
        event = self.work.add(name, verdict.payload, author, verdict.parents)
        base = stream.heads_of([*self._bases[name], event.id])
        if (after := stream.at(base)) and after.conflicts:
            self.work.notes.append(f"{name} now has conflicting changes. See: xledger ledger:conflicts")
        if self.adopting and verdict.state == "new":
            self._bases[name] = base  # adoption changes no file, not even to remove a twin
        else:
            self._advance(name, base)
            self._note_move(before, after)

    def _note_move(self, before: Scope | None, after: Scope | None) -> None:
        if before and after and after.folder and before.place.link != after.place.link:
            self.moved[after.name] = None

    def _write(self, name: str) -> None:
        found, scope = self._comparisons[name], self.in_file(name)
        if found.unreadable:
            return
        copies = {verdict.copy.place.path: verdict.copy.brief for verdict in found.verdicts}
        if scope:
            present = copies.pop(scope.place.path, None)
            if not (present and present.means(scope.brief)):
                self.work.write(scope.place.path, scope.brief.text.encode(), present.text.encode() if present else None)
                if len(self._bases[name]) > 1:
                    self.work.cache_updates[f"merged:{name}"] = self._bases[name]
        for path, brief in copies.items():
            self.work.write(path, None, brief.text.encode())
