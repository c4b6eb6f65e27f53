"""The project's invariants: which of them a piece of work could break, and whether its brief answers for each.

What a brief claims is never judged, only that the claim is there and complete.
"""

from collections.abc import Callable, Mapping, Sequence

from xledger.ledger.errors import GateRefusal, command
from xledger.ledger.formats.exact_json import list_of, object_of, text_of, texts_of
from xledger.ledger.formats.globs import matches, overlap
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.policy.invariant_list import Invariant, parse
from xledger.ledger.scope.state import Scope

Modules = Mapping[str, Sequence[str]]
"""The path patterns of each module, by its id."""

_DISPOSITIONS = ("covered", "not_applicable", "deferred", "behavioral_delta")


def modules_in(definition: Brief | None) -> Modules:
    holders = (
        (definition.plan.get("architecture"), definition.data.get("x-directive/architecture")) if definition else ()
    )
    listed = (
        each for holder in holders for each in list_of(object_of(object_of(holder).get("codeStructure")).get("modules"))
    )
    return {text_of(each.get("id")): texts_of(each.get("pathGlobs")) for each in map(object_of, listed)}


def require_covered(
    scope: Scope, entries: Sequence[object], paths: Sequence[str], modules: Callable[[], Modules]
) -> None:
    """`paths` are those that the work may touch, or has touched."""
    try:
        invariants = parse(entries)
    except ValueError as error:
        message = f"Policy projectInvariants is invalid ({error}), so nothing can be said to keep to it."
        raise GateRefusal("bad-policy", message, command("policy:show", "--field=projectInvariants")) from None
    faults = {each.id: _fault(scope.brief, each.id) for each in invariants if _applies(each, paths, modules)}
    if unmet := [f"{name} ({fault})" for name, fault in faults.items() if fault]:
        message = f"{scope.name} does not say how it stands to the project's invariants {', '.join(unmet)}."
        fix = f'In {scope.place.path}, add to plan.metadata.coverage_map: "ID": {{"disposition": "covered"}}'
        raise GateRefusal("invariant-uncovered", message, fix)


def touched_by(path: str, entries: Sequence[object], modules: Callable[[], Modules]) -> list[str]:
    """The ids of those that name a place which has this file. A bad list names every place."""
    try:
        return [e.id for e in parse(entries) if (e.paths or e.modules) and _applies(e, [path], modules)]
    except ValueError:
        return ["in an invalid list"]


def _applies(invariant: Invariant, paths: Sequence[str], modules: Callable[[], Modules]) -> bool:
    """One that names no place holds everywhere. One that names an unknown module holds for any path."""
    if not (invariant.paths or invariant.modules):
        return True
    patterns = [*invariant.paths, *(each for name in invariant.modules for each in modules().get(name) or ["**"])]
    return any(_could_meet(ours.lower(), theirs.lower()) for ours in patterns for theirs in paths)


def _could_meet(invariant: str, allowed: str) -> bool:
    """Whether a file could be under both the invariant's pattern and one of a file scope."""
    invariant, allowed = (each.strip().removeprefix("./").strip("/") for each in (invariant, allowed))
    if invariant.endswith("/*") and "**" not in invariant + allowed and allowed.count("/") > invariant.count("/"):
        return False  # the invariant is for one level, and the file scope lies deeper
    if "." in allowed.rpartition("/")[2][1:] and "*" not in allowed:  # one file
        return matches(allowed, f"/{invariant}")
    return overlap(invariant, f"**/{allowed}" if "*" in allowed and "/" not in allowed else allowed)


def _first(brief: Brief, *keys: str) -> object:
    holders = object_of(brief.metadata.get("parent_lineage")), brief.metadata, brief.plan, brief.data
    return next((holder[key] for holder in holders for key in keys if holder.get(key) is not None), None)


def _entries(holder: object, name: str, *id_keys: str) -> list[object]:
    """The holder is an object whose keys are the ids, or a list of entries."""
    listed = [each for each in list_of(holder) if name in (object_of(each).get(key) for key in id_keys)]
    return listed + [each for key, each in object_of(holder).items() if key == name]


def _fault(brief: Brief, name: str) -> str | None:
    found = _entries(_first(brief, "coverage_map", "coverageMap"), name, "parent_requirement_id", "id")
    if len(found) != 1:
        return "it is there twice" if found else "it has no entry"
    entry = object_of(found[0])
    disposition, provenance = entry.get("disposition", text_of(found[0])), object_of(entry.get("provenance"))
    if disposition not in _DISPOSITIONS:
        return f"its disposition must be one of {', '.join(_DISPOSITIONS)}"
    if (
        disposition == "not_applicable"
        and not (text_of(entry.get("reason")) + text_of(provenance.get("reason"))).strip()
    ):
        return "it needs a reason"
    has_target = any(value for key, value in (entry | provenance).items() if key.startswith(("target", "deferred_to")))
    if disposition == "deferred" and not (text_of(provenance.get("reason")).strip() and has_target):
        return "it needs provenance.reason and a target"
    deltas, delta = _first(brief, "behavioral_deltas", "behavioralDeltas"), text_of(entry.get("delta_id"))
    if disposition == "behavioral_delta" and not (delta and _entries(deltas, delta, "delta_id", "id")):
        return "its delta_id must name an entry of behavioral_deltas"
    return None
