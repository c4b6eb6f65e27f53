"""The part of `check` that holds a change to the project's own rules: invariants, judgment gates and hotfixes.

They only warn, unless the base or the change has policy `enforceProjectGates`. A rule that either has applies.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

from xledger.commands.services import signatures
from xledger.commands.services.change_base import Base, definition_at, signers_file
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.project_checks import hotfix, judgment
from xledger.commands.services.results import Check
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.work_digest import changed
from xledger.commands.work.policy import current_settings
from xledger.commands.work.unit import UnitOfWork
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import texts_of
from xledger.ledger.formats.globs import matches_any
from xledger.ledger.project_checks import invariants
from xledger.ledger.project_checks.hotfix import TAGS
from xledger.ledger.project_checks.judgment import gates_of
from xledger.ledger.scope.planning import stated
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue


def of_change(work: UnitOfWork, base: Base, contents: Contents) -> Iterator[Check]:
    level = "error" if base.policy["enforceProjectGates"] or work.policy["enforceProjectGates"] else "warning"
    yield from _invariants(work, base, contents.worked_on, level)
    yield from _judgment_gates(work, base, level)
    if any(each.lower() in TAGS for scope in contents.worked_on for each in texts_of(stated(scope.brief, "tags"))):
        yield _hotfix(work, base, level)


def _invariants(work: UnitOfWork, base: Base, scopes: list[Scope], level: str) -> Iterator[Check]:
    """The files that have changed count beside the file scope, so no way of writing that gets round an invariant."""
    of_base = cache(lambda: invariants.modules_in(definition_at(work.checkout, base.ref, base.commit)))
    sides: list[tuple[Sequence[object], Callable[[], invariants.Modules]]] = [
        (base.policy["projectInvariants"], of_base),
        (work.policy["projectInvariants"], CurrentFacts(work).modules),
    ]
    files = changed(work.project, base.fork) if any(entries for entries, _ in sides) else []
    if not scopes:  # then work that was started in an earlier change may answer, for the files in its file scope
        guarded = {path: ids for path in files for side in sides if (ids := invariants.touched_by(path, *side))}
        here = filter(None, map(work.briefs.in_file, queue.running(work.db) if guarded else ()))
        scopes = [
            e for e in here if e.folder == "active" and any(matches_any(path, e.brief.fence[0]) for path in guarded)
        ]
        for path, ids in guarded.items():
            if not any(matches_any(path, each.brief.fence[0]) for each in scopes):
                message = f"it is under the project's invariants {', '.join(ids)}, and no scope answers for it"
                yield Check(path, level, message, "Do this work under a scope, with a coverage_map.")
    for scope in scopes:
        fence = scope.brief.fence[0]
        touched = [each for each in files if not fence or matches_any(each, fence)]
        try:
            for entries, modules in sides:
                invariants.require_covered(scope, entries, [*fence, *touched], modules)
        except Refusal as refusal:
            yield Check(scope.place.path, level, refusal.message, refusal.fix)


def _judgment_gates(work: UnitOfWork, base: Base, level: str) -> Iterator[Check]:
    if problem := current_settings(work.project)["judgmentGates"].problem:  # the gate that would fire may be lost
        yield Check("judgment gates", level, problem, command("policy:show", "--field=judgmentGates"))
    gates = gates_of(base.policy)
    gates += (each for each in gates_of(work.policy) if each not in gates)
    with signers_file(work.checkout, base) as signers:
        subject = judgment.Subject(base.commit)
        found = judgment.outcomes(work, gates, subject, signers or signatures.allowed_signers(work.project))
    for each in found:
        name = f"judgment gate {each.match.gate.id}"
        if each.is_cleared or each.match.gate.tier == "auto":
            yield Check(name, "ok", str(each))
        else:
            yield Check(name, level if each.is_blocking else "warning", str(each), each.fix)


def _hotfix(work: UnitOfWork, base: Base, level: str) -> Check:
    try:
        denials = list(hotfix.of_change(work.project, base).denials.values())
    except Refusal as refusal:
        denials = [refusal.message]
    if denials:
        fix = f"Make it smaller, or take the tag off. See: {command('verify:hotfix')}"
        return Check("hotfix", level, f"it is tagged as one, but {'; '.join(denials)}", fix)
    return Check("hotfix", "ok", "it qualifies")
