"""Briefs as verbs use them: with the team's work on the same scope in other worktrees and branches.

Most commands find that everything is here, so the code for what is elsewhere is imported only if something is.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence

from xledger.commands.work.changes import Changes
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.paths import DOCUMENTS, is_safe
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES
from xledger.ledger.scope.departures import not_found
from xledger.ledger.scope.late_work import all_names, has_other_names
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import notes
from xledger.ledger.store.event import Event, Heads, Payload
from xledger.ledger.store.stream import Stream


class TeamBriefs(Briefs):
    def __init__(
        self, work: Changes, keeps_event_files: Callable[[], bool], share_out: Callable[[Scope, str], None]
    ) -> None:
        super().__init__(work, keeps_event_files)
        self._share_out = share_out
        self.acted_on: dict[str, None] = {}
        """The scopes that a verb has taken further, and whose reviews therefore belong in this change."""

    def gather_late_work(self, name: str) -> None:
        """For a scope that has shared a name, that includes its reviews and comments."""
        super().gather_late_work(name)
        scope = self.work.stream(name).at(self.base(name))
        if scope and scope.shared_name and not scope.conflicts:
            self._share_out(scope, scope.shared_name)

    def for_gates(self, name: str) -> Stream[Scope]:
        """The events that the gates judge: those here and, of a scope, those elsewhere that it can build on."""
        self.record_edits(name)
        return self.as_found_by_gates(name)

    def as_found_by_gates(self, name: str) -> Stream[Scope]:
        """As `for_gates`, but without recording any outside edit."""
        stream, base = self.work.stream(name), self.base(name)
        if name in DOCUMENTS or base == stream.heads:
            return self.in_checkout(name)
        from xledger.ledger.scope.latest import latest

        heads = latest(stream, base)
        return stream if heads == stream.heads else stream.up_to(heads)

    def for_resolving(self, name: str) -> Stream[Scope]:
        """The events whose conflicts are to be resolved now: first those here, then those that a verb would bring."""
        here, judged = self.in_checkout(name), self.as_found_by_gates(name)
        if not (judged.state and judged.state.conflicts) or (here.state and here.state.conflicts):
            return here
        try:
            self._require_at_hand(name, judged.heads)
        except Refusal:
            return here
        return judged

    def resolve(self, disputed: Stream[Scope], outcome: Mapping[str, Sequence[Payload]]) -> list[Event]:
        """Record a resolution of what `for_resolving` gave, in each stream that it affects. Returns its own events."""
        name, recorded = disputed.name, []
        for stream, payloads in outcome.items():
            self.acted_on[stream] = None
            heads = disputed.heads if stream == name else self._base_for_edits(stream)
            recorded += self._record_checked(stream, heads, payloads)
        self.moved[name] = None  # even if it stays where it is shown, its relatives may link to the other side's place
        return [event for event in recorded if event.stream == name]

    def find(self, name: str) -> Scope | None:
        """The scope, with outside edits recorded. Refuses an unreadable file, and a conflict."""
        self.require_usable(name)
        self._unconflicted(name, self.in_file(name))
        stream = self.for_gates(name)
        self._require_at_hand(name, stream.heads, may_have_ended=bool(stream.state and not stream.state.conflicts))
        if stream.state and has_other_names(self.work.stream(name)):
            self._require_no_rival(name, stream.heads)
        return self._unconflicted(name, stream.state)

    def under_all_names(self, name: str) -> list[Stream[Scope]]:
        """The team's events under each name that the scope has had, here or elsewhere."""
        return [self.work.stream(each) for each in all_names(name, self.work.stream)]

    def name_here(self, name: str) -> str:
        """The name that this checkout has for the scope, if the given one is from a rename that is only elsewhere."""
        if not has_other_names(self.work.stream(name)) or self.comparison(name).verdicts:
            return name
        found = map(self.comparison, all_names(name, self.work.stream))
        return next((each.stream.name for each in found if each.at_base and each.verdicts), name)

    def load(self, name: str) -> Scope:
        if (scope := self.find(name)) is None and self.in_file(name):
            message = f"{name} has been removed, by work that this checkout does not have yet."
            raise Refusal("work-elsewhere", message, f"Merge that work. See: {command('ledger:log', '--scope', name)}")
        if scope is None:
            raise not_found(self.work.stream(name))
        return scope

    def load_to_edit(self, name: str) -> Scope:
        """The scope as an edit finds it: as it is here. Only one that is not here at all is taken from elsewhere."""
        self.require_usable(name)
        here = self.work.stream(name).at(self._base_for_edits(name))
        return self._unconflicted(name, here) or self.load(name)

    def apply(self, name: str, payloads: Iterable[Payload]) -> list[Event]:
        """Record a verb's events on the state that the gates judged. Even without any, the file catches up."""
        self.acted_on[name] = None
        return self._record_checked(name, self.for_gates(name).heads, payloads)

    def apply_beside(self, name: str, heads: Heads, payloads: Iterable[Payload]) -> list[Event]:
        """As `apply`, but on an earlier point. The file shows the merge of that with what came later."""
        later = self.for_gates(name).heads
        self._require_at_hand(name, later)
        recorded = self._record_checked(name, heads, payloads)
        self.catch_up(name, later)
        return recorded

    def edit(self, name: str, rule: Callable[[Scope], Sequence[Payload]]) -> list[Event]:
        """Record an edit to the scope as `load_to_edit` gives it."""
        payloads, heads = rule(self.load_to_edit(name)), self._base_for_edits(name)
        is_here = self.work.stream(name).at(heads) is not None
        return self._record_checked(name, heads if is_here else self.for_gates(name).heads, payloads)

    def peek(self, name: str) -> Scope | None:
        """A scope as the whole team has it, even if it has a conflict or an unreadable copy."""
        return self.record_edits(name).stream.state if is_safe(name) else None

    def _require_at_hand(self, name: str, heads: Heads, *, may_have_ended: bool = False) -> None:
        """Refuse if the checkout may not bring along the events that it lacks to reach `heads`."""
        stream, base = self.work.stream(name), self.base(name)
        if heads != base and (elsewhere := stream.ancestry(heads) - stream.ancestry(base)):
            from xledger.commands.work.standing import bringing

            bringing.require_from_team(self.work.project, name, elsewhere)
            if not may_have_ended:
                bringing.require_no_ending(self.work.project, stream, elsewhere)

    def _require_no_rival(self, name: str, heads: Heads) -> None:
        from xledger.commands.work.standing import bringing

        for stream in self.under_all_names(name):
            reached = stream.ancestry(heads if stream.name == name else self.base(stream.name))
            bringing.require_no_rival(self.work.project, name, stream, stream.events.keys() - reached)

    def _record_checked(self, name: str, heads: Heads, payloads: Iterable[Payload]) -> list[Event]:
        stream = self.work.stream(name)
        self._require_at_hand(name, heads)
        brought = stream.ancestry(heads) - stream.ancestry(self.base(name)) if heads != self.base(name) else ()
        if any(notes.REVIEWS in (stream.events[each].authority or ()) for each in brought):
            self.acted_on[name] = None  # even an edit can bring a completion back, after a reset
        before = self.in_file(name) or stream.at(heads)
        recorded = self._record_on(name, heads, payloads)
        after = self.in_file(name)
        if after and after.folder and len(after.brief.text.encode()) > MAX_SCOPE_BYTES:
            message = f"{after.place.path} would grow past the limit of {MAX_SCOPE_BYTES >> 20} MiB."
            raise Refusal("too-large", message, "Shorten the brief, or split the scope.")
        self._note_move(before, after)
        return recorded
