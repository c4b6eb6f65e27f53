"""Setting the fields of a brief that a lead plans with. Everything else in the brief stays as it is."""

from collections.abc import Sequence
from typing import TypedDict

from xledger.ledger.errors import Refusal
from xledger.ledger.formats.exact_json import Object, list_of, object_of, texts_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope import planning


class Fields(TypedDict, total=False):
    """A field that is left out stays as it is. None, or an empty list, takes it out of the brief."""

    title: str
    description: str | None
    rank: int | None
    priority: str | None
    assignee: str | None
    due: str | None
    tags: Sequence[str]
    file_scope: Sequence[str]
    commands: Sequence[str]


def fields_of(brief: Brief) -> Fields:
    return Fields(
        title=brief.title,
        description=brief.narratives.get(description_key(brief)) or None,
        rank=brief.rank,
        priority=planning.priority_of(brief),
        assignee=planning.assignee_of(brief),
        due=planning.due_of(brief),
        tags=texts_of(brief.plan.get("tags")),
        file_scope=brief.fence[0],
        commands=brief.acceptance_commands,
    )


def description_key(brief: Brief) -> str:
    """Directive's stories have a `Description`. Other briefs have an `Overview`, which the roadmap shows."""
    return "Description" if "Description" in brief.narratives else "Overview"


def set_fields(draft: Brief, fields: Fields) -> None:
    """Change a draft. A field that has the wanted value already keeps its spelling."""
    present: Object = dict(fields_of(draft))
    plan = draft.plan
    wanted: Object = dict(fields)
    for field, value in wanted.items():
        if (list(value) if isinstance(value, tuple) else value) == present[field]:
            continue
        match field, value:
            case "title", _:
                plan["title"] = value
            case "description", _:
                _put(_object(plan, "narratives"), description_key(draft), value)
            case "tags", [*tags]:
                _put(plan, "tags", tags or None)
            case "file_scope", [*paths]:
                _set_file_scope(draft, paths)
            case "commands", [*commands]:
                _set_commands(draft, commands)
            case "due", _:
                _set_stated(plan, "dueDate", value and f"{value}"[:19] + "Z")
            case _:
                _set_stated(plan, field, value)
    if plan.get("metadata") == {}:
        del plan["metadata"]


def _set_stated(plan: Object, key: str, value: object) -> None:
    if key != "rank":
        plan.pop(key, None)  # it would hide the new value, and is not allowed there
    _put(_object(plan, "metadata"), key, value)


def _set_file_scope(draft: Brief, paths: list[str]) -> None:
    metadata = _object(draft.plan, "metadata")
    swarm = _object(metadata, "swarm")
    _put(swarm, "file_scope", paths or None)
    object_of(swarm.get("writeScope") or metadata.get("writeScope")).pop("allow", None)
    _put(metadata, "swarm", swarm or None)


def _set_commands(draft: Brief, commands: list[str]) -> None:
    """An entry that stays keeps whatever else it says."""
    acceptance = _object(draft.plan, "acceptance")
    stated = {str(each.get("command")): each for each in map(object_of, list_of(acceptance.get("commands")))}
    acceptance["commands"] = [stated.get(each, {"command": each}) for each in commands]
    if "none_stated" in acceptance or not commands:
        acceptance.update(none_stated=not commands, source_rung="stated" if commands else "derived")
    object_of(draft.metadata.get("swarm")).pop("verify_commands", None)


def _object(holder: Object, key: str) -> Object:
    if holder.get(key) is None:
        holder[key] = {}
    if not isinstance(holder[key], dict):
        raise Refusal("brief-invalid", f"The brief's `{key}` is not an object.", "Correct the file by hand.")
    return object_of(holder[key])


def _put(holder: Object, key: str, value: object) -> None:
    if value is None:
        holder.pop(key, None)
    else:
        holder[key] = value
