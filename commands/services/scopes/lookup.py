"""From what a user typed to the name of one scope."""

import os

from xledger.commands.work.project import Project
from xledger.commands.work.tracked import scan
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.paths import is_safe, places_of, stem_of
from xledger.ledger.store import log
from xledger.ledger.store.event import Event
from xledger.ledger.wording import first_few
from xledger.projections.read import scopes

_SHOWN = 10


def resolve(project: Project, reference: str) -> str:
    """Accepts a path (even a stale one), a file name, a stem, a `plan.id` or a unique part of a name."""
    _require_inside(project, reference)
    name = stem_of(reference.strip())
    if is_safe(name) and (scopes.folder_of(project.db, name) or _is_on_disk(project, name)):
        return name
    matches = scopes.with_plan_id(project.db, reference)
    if not matches and name and name == reference.strip():
        matches = list(
            {
                *scopes.with_part(project.db, name),
                *(n for n in scan.unrecorded_folders(project) if name.lower() in n.lower()),
            }
        )
    if len(matches) == 1:
        return matches[0]
    if not matches:
        raise Refusal("scope-not-found", f"No scope matches {reference}.", command("scope:list"))
    matches.sort()
    message = "\n  ".join([f"{reference} matches {len(matches)} scopes:", *first_few(matches, _SHOWN)])
    raise BadUsage("scope-ambiguous", message, "Give more of the name.", matches=matches)


def events_starting(project: Project, prefix: str) -> list[Event]:
    """One or none."""
    found = log.with_prefix(project.db, prefix.lower())
    if len(found) > 1:
        raise BadUsage("event-ambiguous", f"Several events start with {prefix}.", "Give more of the id.")
    return found


def event_named(project: Project, prefix: str) -> Event:
    if not (found := events_starting(project, prefix)):
        raise Refusal("event-not-found", f"No event starts with {prefix}.", command("ledger:log", "--limit", "20"))
    return found[0]


def stream_named(project: Project, reference: str) -> str:
    """A scope, even one that git's history has deleted; a document; a roadmap; or any stream by its whole name."""
    exact: tuple[str, ...] = (reference, f"document/{stem_of(reference)}", stem_of(reference))
    exact += (f"roadmap/{stem_of(reference).removesuffix('.md')}",)
    return next((name for name in exact if log.has_stream(project.db, name)), None) or resolve(project, reference)


def _is_on_disk(project: Project, name: str) -> bool:
    """In just this spelling: where the file system ignores case, another would start a second stream."""
    found = (each for each in places_of(name) if os.path.lexists(project.checkout.full(each.path)))
    return any(each.file_name in project.checkout.names(f"{each.directory}/{each.folder}") for each in found)


def _require_inside(project: Project, reference: str) -> None:
    """Another project's file must not stand for this project's scope of the same name."""
    if os.path.isabs(reference) or ".." in reference:
        candidates = (
            os.path.realpath(os.path.dirname(p)) for p in (project.checkout.full(reference), os.path.abspath(reference))
        )
        inside = os.path.join(project.checkout.root, "")
        if os.path.exists(reference) and not any((folder + os.sep).startswith(inside) for folder in candidates):
            message = f"{reference} is outside the project {project.checkout.root}."
            raise BadUsage("outside-project", message, "Pass that project's folder as --project-root.")
