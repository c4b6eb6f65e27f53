"""Finding the stories that a user names for a cohort, and judging whether they are ready."""

import glob
import os
import re
from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import in_folder, resolve_in
from xledger.commands.services.service import service
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import preview
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.issues import origins
from xledger.ledger.formats.paths import is_safe, split_name, stem_of
from xledger.ledger.scope.state import Scope
from xledger.ledger.swarm import readiness, stories
from xledger.ledger.swarm.readiness import Candidate, Readiness
from xledger.projections.read import queue
from xledger.projections.read.relations import Relations


@service
def cohort_readiness(caller: Caller, references: Sequence[str]) -> Readiness:
    """With none named, every active scope is a candidate."""
    with preview(caller) as work:
        names = named(work, references) if references else in_folder(work, "active")
        return judge(work, [work.briefs.load_to_edit(each) for each in names])


def judge(work: UnitOfWork, scopes: Sequence[Scope]) -> Readiness:
    """A dependency counts as it stands in this checkout."""
    relations, ids = Relations(work.db), {stories.id_of(each): each.name for each in scopes}

    def candidate(scope: Scope) -> Candidate:
        names = (ids.get(each) or queue.named(work.db, stem_of(each)) for each in scope.brief.dependencies)
        found = {name: work.briefs.in_file(name) if is_safe(name) else None for name in names}
        has_children = any(link.kind == "child" for link in scope.brief.links()) or relations.of(scope.name, "child")
        return Candidate(scope, bool(has_children), {name: e.status if e else "unknown" for name, e in found.items()})

    return readiness.judge([candidate(each) for each in scopes])


def named(work: UnitOfWork, references: Sequence[str]) -> list[str]:
    """Each is a scope, or a pattern of paths from the project's root. A pattern may match nothing."""

    def expanded(reference: str) -> list[str]:
        if not re.search(r"[*?[]", reference) or os.path.exists(work.checkout.full(reference)):
            return [reference]
        paths = sorted(glob.glob(reference, root_dir=work.checkout.root, recursive=True))
        return [each for each in paths if split_name(os.path.basename(each))]

    return list(dict.fromkeys(resolve_in(work, each) for reference in references for each in expanded(reference)))


def active_named(work: UnitOfWork, tokens: Sequence[str]) -> list[Scope]:
    """An id or an issue's number need only be unique among the active scopes."""
    active = list(filter(None, map(work.briefs.peek, in_folder(work, "active"))))
    names: list[str] = []
    for token in tokens:
        matches = [each.name for each in active if token.removeprefix("#") in (stories.id_of(each), *_issues_of(each))]
        if len(matches) > 1:
            message = f"{token} matches {len(matches)} active scopes: {', '.join(matches)}."
            raise Refusal("scope-ambiguous", message, "Give its name.", matches=matches)
        if not (found := matches or named(work, [token])):
            raise Refusal("scope-not-found", f"No scope matches {token}.", command("scope:list"))
        names += found
    return [work.briefs.load(each) for each in dict.fromkeys(names)]


def _issues_of(scope: Scope) -> list[str]:
    narratives = (scope.brief.narratives, *(item.narrative for item in scope.brief.items()))
    traced = re.findall(r"#([0-9]+)", " ".join(each.get("Traces", "") for each in narratives))
    return [*traced, *(str(each.number) for each in origins(scope.brief))]
