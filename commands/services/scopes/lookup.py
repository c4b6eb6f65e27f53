"""Finding a scope, or an event, from what a user typed."""

import os
from collections.abc import Iterable

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import service
from xledger.commands.work import scan
from xledger.commands.work.project import Project
from xledger.commands.work.tracked.compare import all_places
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import encodable
from xledger.ledger.formats.paths import is_safe, places_of, stem_of
from xledger.ledger.scope import departures
from xledger.ledger.scope.late_work import present_name
from xledger.ledger.scope.state import Scope
from xledger.ledger.store import log
from xledger.ledger.store.event import Event
from xledger.ledger.wording import first_few
from xledger.projections.read import scopes

_SHOWN = 10


@service
def names_on_disk(caller: Caller) -> list[str]:
    """For shell completion. It reads only the folders, so that pressing Tab never opens the ledger."""
    return [each.stream for each in all_places(caller.checkout) if each.folder and each.stream.isprintable()]


def load(work: UnitOfWork, reference: str) -> Scope:
    """The scope, with any outside edit to it recorded. One that has a conflict or cannot be read is refused."""
    return work.briefs.load(resolve_in(work, reference))


def resolve_all(work: UnitOfWork, references: Iterable[str]) -> list[str]:
    """Each scope once, in the order given."""
    return list(dict.fromkeys(resolve_in(work, each) for each in references))


def resolve_in(work: UnitOfWork, reference: str, *, or_removed: bool = False) -> str:
    """As `resolve`, but it gives the name that the scope has in this checkout. A rename by hand is recorded."""
    name = work.briefs.name_here(resolve(work.project, reference, or_removed=or_removed))
    renamed = work.briefs.comparison(name).renamed
    work.briefs.record_edits(name)
    return renamed[1] if renamed else name


def relatives(work: UnitOfWork, scope: Scope, kind: str) -> list[Scope]:
    """The scope's parents or its children, as `kind` says. Either side of the link may name the other."""
    from xledger.projections.read import queue

    names = {scopes.now_named(work.db, link.target) for link in scope.brief.links() if link.kind == kind}
    names.update(queue.linking(work.db, "child" if kind == "parent" else "parent", scope.name, *scope.former_names))
    return list(filter(None, map(work.briefs.peek, sorted(names - {scope.name}))))


def in_folder(work: UnitOfWork, folder: str) -> list[str]:
    """The names of the scopes in a folder, counting those that were added or moved by hand."""
    found = dict.fromkeys(scopes.in_folders(work.db, [folder]), folder)
    return sorted(name for name, each in (found | scan.unrecorded_folders(work.project)).items() if each == folder)


def resolve(project: Project, reference: str, *, or_removed: bool = False, loosely: bool = False) -> str:
    """The scope that a user means.

    They can give a path (even a stale one), a file name, a stem, a former name, a `plan.id`, a short id, an issue's
    number, whole words of a name or a whole title. A verb that only reads asks `loosely`, and then takes a part of a
    word too.
    """
    reference = encodable(reference)
    _require_inside(project, reference)
    name = stem_of(reference.strip())
    if is_safe(name) and (scopes.folder_of(project.db, name) or _is_on_disk(project, name)):
        return name
    if (renamed := scopes.now_named(project.db, name)) != name:
        return renamed
    matches = scopes.with_plan_id(project.db, reference) or scopes.with_short_id(project.db, reference.strip())
    if is_safe(name) and not matches and log.has_stream(project.db, name):
        matches = _departed(project, [name])
    if not matches and name and name == reference.strip():
        matches = _described_by(project, name, loosely=loosely)
    if len(matches) == 1:
        [found] = matches
        if not (or_removed or scopes.folder_of(project.db, found) or _is_on_disk(project, found)):
            raise departures.not_found(project.stream(found))
        return found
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
    return next((name for name in exact if log.has_stream(project.db, name)), None) or resolve(
        project, reference, or_removed=True, loosely=project.verb is None
    )


def names_of(project: Project, name: str) -> list[str]:
    """Every name that a stream's scope has had, in order, whichever of them is given."""
    return list(getattr(project.stream(scopes.now_named(project.db, name)).state, "names", ()) or [name])


def _described_by(project: Project, typed: str, *, loosely: bool) -> list[str]:
    from xledger.ledger.scope.naming import with_words, words_of

    unrecorded = list(scan.unrecorded_folders(project))
    longest = max(words_of(typed), key=len, default=typed)
    by_words = with_words(typed, list({*scopes.with_part(project.db, longest), *unrecorded}), loosely=loosely)
    if (number := typed.removeprefix("#")).isascii() and number.isdecimal() and len(number) < 19:
        of_issue = scopes.with_issue(project.db, None, int(number))
        if number != typed:
            return of_issue
        # Of the scopes that refer to an issue, the one that is named after it is its own.
        by_words = by_words if by_words and set(by_words) <= set(of_issue) else list({*by_words, *of_issue})
    # A whole title chooses among the names that have its words. If it is of yet another scope, either could be meant.
    by_title = [] if typed.isdecimal() else scopes.with_title(project.db, typed)
    if found := by_title if by_title and set(by_title) <= set(by_words) else list({*by_words, *by_title}):
        return found
    within = list({*scopes.with_part(project.db, typed), *(e for e in unrecorded if typed.lower() in e.lower())})
    if within and loosely:
        return within
    if departed := _departed(project, with_words(typed, log.scope_streams_with(project.db, longest), loosely=loosely)):
        return departed
    if within:
        listed = ", ".join(first_few(sorted(within), 3))
        message = f"No scope matches {typed}. It is only a part of a word, a number or the date in {listed}."
        raise Refusal(
            "scope-not-found", message, f"Give whole words of the name, or an id from {command('scope:list')}"
        )
    return _departed(project, log.scope_streams_with(project.db, typed)) if loosely else []


def _departed(project: Project, names: list[str]) -> list[str]:
    """The scopes that had these names, and have been renamed or removed."""
    present = {present_name(name, project.stream) for name in names}
    return [name for name in present if scopes.folder_of(project.db, name) or departures.removal(project.stream(name))]


def _is_on_disk(project: Project, name: str) -> bool:
    """In just this spelling: where the file system ignores case, another would start a second stream."""
    found = (each for each in places_of(name) if project.checkout.has(each.path))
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
