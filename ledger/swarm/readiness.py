"""Whether a cohort's stories can be worked on side by side, and in which waves."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations

from xledger.ledger.formats.exact_json import Object, text_of
from xledger.ledger.formats.globs import overlap
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.state import Scope
from xledger.ledger.swarm import stories


class Candidate(NamedTuple):
    scope: Scope
    has_children: bool
    needs: Mapping[str, str]
    """The status of each scope that it depends on, by name."""


class Clash(NamedTuple):
    stories: tuple[str, str]
    patterns: tuple[str, str]

    def __str__(self) -> str:
        return f"{self.stories[0]} ({self.patterns[0]}) and {self.stories[1]} ({self.patterns[1]})"


class Readiness(NamedTuple):
    """Stories are named by their ids."""

    ready: list[str]
    blocked: dict[str, list[str]]
    to_decompose: dict[str, str]
    """Each epic or phase, and which it is."""
    waves: list[list[str]]
    groups: dict[str, list[str]]
    clashes: list[Clash]
    missing: dict[str, list[str]]
    remarks: dict[str, list[str]]

    @property
    def ok(self) -> bool:
        return bool(self.ready) and not (self.blocked or self.to_decompose or self.clashes)

    @property
    def faults(self) -> list[str]:
        found = [f"{story}: {'; '.join(causes)}" for story, causes in self.blocked.items()]
        found += (f"{name}: this {kind} must be split into stories" for name, kind in self.to_decompose.items())
        return [*found, *(f"files overlap: {each}" for each in self.clashes)]

    def as_json(self) -> Object:
        return {
            "ok": self.ok,
            "ready": self.ready,
            "blocked": self.blocked,
            "needs_decomposition": self.to_decompose,
            "waves": self.waves,
            "conflict_groups": self.groups,
            "file_overlaps": [each._asdict() for each in self.clashes],
            "missing_fields": self.missing,
            "warnings": self.remarks,
        }


def judge(candidates: Sequence[Candidate]) -> Readiness:
    kinds = {each.scope.name: stories.kind_of(each.scope, has_children=each.has_children) for each in candidates}
    ids = _ids([each.scope for each in candidates])
    cohort = {each.scope.name: each for each in sorted(candidates, key=lambda each: ids[each.scope.name])}
    own = {name: each.scope for name, each in cohort.items() if kinds[name] == "story"}
    missing = {name: stories.missing_fields(scope) for name, scope in own.items()}
    blocked = {name: [*_lacks(missing[name]), *stories.blockers(scope)] for name, scope in own.items()}
    for name in own:
        outside = ((other, status) for other, status in cohort[name].needs.items() if other not in own)
        # In Directive a failed or cancelled dependency counts as met. Its code is not there, so here it does not.
        blocked[name] += (f"it waits for {other} ({status})" for other, status in outside if status != "completed")
        blocked[name] += ["another story has the same plan.id"] * (ids[name] != stories.id_of(own[name]))
    needs = {name: [each for each in cohort[name].needs if each in own] for name in own}
    waves, before = _waves({name: needs[name] for name in own if not blocked[name]})
    for name in (each for each in own if not blocked[each] and each not in before):
        waited_for = ", ".join(ids[each] for each in needs[name] if each not in before)
        blocked[name].append(f"it waits for {waited_for}, which is blocked or in a cycle")
    ready, groups = [name for name in own if name in before], dict[str, list[str]]()
    for name in ready:
        if group := text_of(stories.settings(own[name].brief).get("conflict_group")):
            groups.setdefault(group, []).append(ids[name])
    side_by_side = ((a, b) for a, b in combinations(ready, 2) if a not in before[b] and b not in before[a])
    shared = ((a, b, first_overlap(own[a].brief.fence[0], own[b].brief.fence[0])) for a, b in side_by_side)

    def by_id(found: Mapping[str, Iterable[str]]) -> dict[str, list[str]]:
        return {ids[name]: listed for name, values in found.items() if (listed := list(values))}

    return Readiness(
        [ids[name] for name in ready],
        by_id(blocked),
        {ids[name]: kinds[name] for name in cohort if name not in own},
        [[ids[name] for name in wave] for wave in waves],
        groups,
        [Clash((ids[a], ids[b]), patterns) for a, b, patterns in shared if patterns],
        by_id(missing),
        by_id({name: stories.remarks(scope) for name, scope in own.items()}),
    )


def first_overlap(ours: Iterable[str], theirs: Sequence[str]) -> tuple[str, str] | None:
    """Two patterns that one path could match. Case is ignored, as it is on macOS and Windows."""
    return next(((one, other) for one in ours for other in theirs if overlap(one.lower(), other.lower())), None)


def _ids(scopes: Sequence[Scope]) -> dict[str, str]:
    """By name. Scopes that share an id keep their names."""
    given = [stories.id_of(each) for each in scopes]
    return {
        scope.name: each if given.count(each) == 1 else scope.name for scope, each in zip(scopes, given, strict=True)
    }


def _lacks(fields: list[str]) -> list[str]:
    return [f"it lacks {', '.join(fields)}"] * bool(fields)


def _waves(needs: Mapping[str, Sequence[str]]) -> tuple[list[list[str]], dict[str, set[str]]]:
    """The waves, and all that must come before each story in them. One that can never start is in neither."""
    waves: list[list[str]] = []
    before: dict[str, set[str]] = {}
    while wave := [name for name in needs if name not in before and all(each in before for each in needs[name])]:
        before |= {name: set(needs[name]).union(*(before[each] for each in needs[name])) for name in wave}
        waves.append(wave)
    return waves, before
