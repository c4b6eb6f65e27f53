"""Running a brief's acceptance commands."""

import click

from xledger.commands.adapters import processes
from xledger.commands.cli.options import SECONDS
from xledger.commands.cli.output import Reply
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call, verb
from xledger.commands.services import user_commands, work_digest
from xledger.ledger.errors import BadUsage, GateRefusal, command
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.review.events import AcceptanceRan
from xledger.ledger.review.gate import ACCEPTANCE_POINTER
from xledger.ledger.scope import evidence, evidence_gate
from xledger.ledger.scope.criteria import EVIDENCE
from xledger.ledger.scope.state import Scope
from xledger.projections.read import queue

_TAIL = 2000


@verb("verify:ac", "rate-limit --timeout 120", claimed=True)
@click.argument("scope", required=False)
@click.option("--vbrief-path", "--xbrief-path", "path", metavar="SCOPE", help="The scope, as a flag.")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The limit for each command (600).")
@click.option("--capture-only", is_flag=True, help="List the commands, and run none.")
@click.option("--soft-missing-xbrief", "soft", is_flag=True, help="Exit 0 if no scope is named or running.")
def verify(
    call: Call, scope: str | None, path: str | None, timeout: float | None, capture_only: bool, soft: bool
) -> Reply:
    """Run the acceptance commands of SCOPE, or of your running scope, in a shell. Read them first.

    The results are recorded with the commit. If all pass, they are test evidence for the open criteria.
    """
    with call.acts(dry_run=True) as acts:
        if not (scope := scope or path or _running(acts, soft=soft)):
            return Reply({"ok": True, "scope": None, "results": []}, "No-op: no scope is running here.")
        before, limit = acts.load(scope), timeout or acts.policy["acceptanceTimeoutSeconds"]
        watch = work_digest.Watch(acts.project, acts.review(before.name).reports)
    name, lines = before.name, before.brief.acceptance_commands
    if capture_only:
        return Reply({"scope": name, "commands": lines}, "\n".join(lines) or "It has no acceptance commands.")
    if not lines:
        return _without_commands(before)
    log = f"{processes.LOGS}/{name}.acceptance.log"
    call.checkout.write(log, None)
    runs = [user_commands.run(call.caller, line, log, limit, {"XLEDGER_SCOPE": name}) for line in lines]
    with call.acts() as acts:
        found, bound = acts.load(name), watch.binding(acts.project)
        results = tuple((line, ran.code) for line, ran in zip(lines, runs, strict=True))
        ran = AcceptanceRan(**bound, results=results, seconds=sum(each.seconds for each in runs))
        acts.record_review(found, ran)
        met = _meetable(found, before) if ran.passed else []
        for label in met:
            acts.briefs.apply(name, evidence.record(found, label, "test", ACCEPTANCE_POINTER + (ran.commit or "none")))
        unmet = [each.criterion.label for each in evidence_gate.judgements(acts.load(name)) if not each.met]
    told = [
        f"{'ok' if code == 0 else 'timed out' if code is None else f'exit {code}'}: {line}" for line, code in results
    ]
    if ran.passed:
        told.append(f"passed ({len(lines)} verified)." + f" Still unmet: {', '.join(unmet)}." * bool(unmet))
    else:
        told += [(call.checkout.read(log) or b"")[-_TAIL:].decode(errors="replace").rstrip(), f"FAIL: see {log}"]
    data = {"ok": ran.passed, "scope": name, "commit": ran.commit, "evidence": met, "unmet": unmet, "log": log}
    listed = [{"command": line, "exit_code": code, "timed_out": code is None} for line, code in results]
    return Reply(data | {"results": listed}, "\n".join(told), int(not ran.passed))


def _running(acts: Acts, *, soft: bool) -> str | None:
    db, call = acts.work.db, acts.call
    own = list(queue.held_by(db, call.actor, call.session, call.checkout.root)) or queue.running(db)
    if len(own) > 1 or not (own or soft):
        message = f"{'Several scopes are' if own else 'No scope is'} running here."
        raise BadUsage("scope-needed", message, command("verify:ac", "SCOPE"))
    return own[0] if own else None


def _meetable(scope: Scope, before: Scope) -> list[str]:
    """A test proves no strict axis, nor a criterion that was written while it ran. Other records stay."""
    known = {each.criterion.wording for each in evidence_gate.judgements(before)}
    return [
        each.criterion.label
        for each in evidence_gate.judgements(scope)
        if each.criterion.wording in known and not evidence_gate.axes(each.criterion.item)
        if not each.met or (scope.is_open(each.criterion) and _is_ours(each))
    ]


def _is_ours(finding: evidence_gate.Judgement) -> bool:
    return text_of(object_of(finding.criterion.item.fields.get(EVIDENCE)).get("pointer")).startswith(ACCEPTANCE_POINTER)


def _without_commands(scope: Scope) -> Reply:
    """Promotion stamps `none_stated` too, but only an author's own word makes that a pass."""
    acceptance = object_of(scope.brief.plan.get("acceptance"))
    if acceptance.get("none_stated") is not True or acceptance.get("source_rung") == "derived":
        fix = f"List them in plan.acceptance.commands of {scope.place.path}, or use xledger evidence:record."
        raise GateRefusal("soft_empty", f"{scope.name} has no acceptance commands, so nothing was verified.", fix)
    text = f"passed (0 verified, {len(scope.brief.items())} unverifiable). No evidence was recorded."
    return Reply({"ok": True, "scope": scope.name, "evidence": [], "results": []}, text)
