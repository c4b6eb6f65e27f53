"""Rules for scopes that wait on each other."""

from collections.abc import Callable, Iterable, Mapping, Sequence

from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.exact_json import list_of, object_of, text_of
from xledger.ledger.formats.paths import stem_of
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.evidence_gate import is_unproven, judgements
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload

Needs = Callable[[str], Iterable[str]]
"""The scopes that a scope depends on."""


def status_of(dependency: Scope, *, needs_review: bool) -> str:
    """Moving a brief to `completed/` by hand does not meet a dependency, if the gates could have refused that."""
    if is_unproven(dependency, needs_review=needs_review):
        return "completed, but a merge has added a criterion"
    if dependency.status != "completed" or dependency.gated:
        return dependency.status
    could_refuse = needs_review or not all(each.met for each in judgements(dependency))
    return "completed by hand" if could_refuse else "completed"


def require_met(
    scope: Scope, statuses: Mapping[str, str | None], needs: Needs, elsewhere: Mapping[str, tuple[str, str]]
) -> None:
    """`statuses` gives each dependency's status, or None where there is no such scope. Only completion meets one.

    `elsewhere` gives the status and the place of those that have got further in another checkout.
    """
    unmet = {name: status or "unknown" for name, status in statuses.items() if status != "completed"}
    if not unmet:
        return
    unmet |= {name: f"{status} on {place}, not merged here" for name, (status, place) in elsewhere.items()}
    unmerged = [name for name, (status, _) in elsewhere.items() if status == "completed"]
    loop = cycle(scope.name, unmet, needs)
    message = f"{scope.name} waits for {', '.join(f'{name} ({status})' for name, status in unmet.items())}."
    message += f" That is a cycle: {' -> '.join(loop)}." * bool(loop)
    first = loop[1] if loop else next(iter(unmet))
    drop = command("scope:depend", scope.name, "--remove", first)
    can_finish = not loop and unmet[first] not in ("unknown", "cancelled", "failed")
    step = f"Merge the branch that completed {first}" if first in unmerged else f"Finish {first}"
    fix = f"{step}, or drop the dependency: {drop}" if can_finish else drop
    raise GateRefusal("dependency-unmet", message, fix, blockers=list(unmet), cycle=loop)


def cycle(name: str, direct: Iterable[str], needs: Needs) -> list[str]:
    """The shortest way from a scope back to itself, if it depended on these."""
    reached_from = dict.fromkeys(direct, name)
    for current in (waiting := list(reached_from)):
        if current == name:
            path = [name, reached_from[name]]
            while path[-1] != name:
                path.append(reached_from[path[-1]])
            return path[::-1]
        new = [each for each in needs(current) if each not in reached_from]
        reached_from |= dict.fromkeys(new, current)
        waiting += new
    return []


def change(scope: Scope, add: Sequence[str], remove: set[str], needs: Needs, reason: str | None) -> list[Payload]:
    """`remove` holds every spelling of the dependencies to drop."""
    if loop := cycle(scope.name, add, needs):
        message = f"That would make a cycle: {' -> '.join(loop)}."
        raise Refusal("dependency-cycle", message, command("scope:show", loop[1]), cycle=loop)
    brief = scope.brief.draft()
    for holder, key in ((brief.metadata, "dependencies"), (object_of(brief.metadata.get("swarm")), "depends_on")):
        if isinstance(holder.get(key), list):
            holder[key] = [each for each in holder[key] if stem_of(text_of(each)) not in remove]
    if new := [each for each in dict.fromkeys(add) if each not in map(stem_of, brief.dependencies)]:
        brief.plan["metadata"] = brief.metadata | {"dependencies": list_of(brief.metadata.get("dependencies")) + new}
    return [] if brief.data == scope.brief.data else [edit(scope.place, scope.status, brief, reason)]
