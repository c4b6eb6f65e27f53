"""Meeting a criterion."""

from collections.abc import Callable
from contextlib import AbstractContextManager

import click

from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import TEXT, confirm_option, key_option, reason_option, scope_argument, verb
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call
from xledger.commands.services.authority import signatures
from xledger.commands.services.results import summary
from xledger.commands.services.scopes.lookup import resolve
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger.scope import evidence, evidence_gate
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload

item_option = click.option("--item", type=TEXT, required=True, metavar="ID", help="Its id, or a position such as 2.1.")


@verb("evidence:record", "rate-limit --item 1 --kind test --pointer tests/test_login.py", claimed=True)
@scope_argument
@item_option
@click.option("--kind", type=click.Choice(evidence_gate.KINDS, case_sensitive=False), required=True, help="What it is.")
@click.option("--pointer", type=TEXT, required=True, help="Where it can be seen: a path, a URL, a commit.")
@reason_option
def record(call: Call, scope: str, item: str, kind: str, pointer: str, reason: str | None) -> Reply:
    """Record the evidence that meets one criterion."""
    if pointer == "POINTER":
        call.warnings.append("POINTER only marks the place. Record it again with a path, a URL or a commit.")
    return _attest(
        call,
        call.scopes(),
        scope,
        item,
        f"{kind} evidence",
        lambda found: evidence.record(found, item, kind, pointer, reason),
    )


@verb("evidence:waive", 'rate-limit --item 2 --disposition deferred --reason "No staging yet" --confirm', acts=True)
@scope_argument
@item_option
@click.option(
    "--disposition",
    type=click.Choice(evidence_gate.DISPOSITIONS, case_sensitive=False),
    required=True,
    help="What became of it.",
)
@click.option("--reason", type=TEXT, required=True, help="Why it may go unmet.")
@click.option("--resume-when", help="What would bring it back.")
@click.option("--deferred-to", help="Where it is tracked now.")
@key_option
@confirm_option
def waive(
    call: Call,
    scope: str,
    item: str,
    disposition: str,
    reason: str,
    key: str | None,
    confirm: bool,
    **details: str | None,
) -> Reply:
    """Let one criterion go unmet. This needs a person at a terminal."""
    require_person("waive a criterion", call.actor, confirm=confirm)
    with call.briefs(dry_run=True) as briefs:
        found = briefs.load(resolve(briefs.work.project, scope))
        waivers = evidence.waive(found, item, disposition, reason, **details)
    with call.reading() as project:
        waivers = [signatures.signed(project, found.name, each, call.actor, key) for each in waivers]
    # The lease is not asked: it is the agent at work here whom the person is unblocking.
    return _attest(call, call.briefs(), found.name, item, f"'{disposition}'", lambda _: waivers)


def _attest(
    call: Call,
    unit: AbstractContextManager[Briefs],
    reference: str,
    item: str,
    payload: str,
    rule: Callable[[Scope], list[Payload]],
) -> Reply:
    with unit as briefs:
        name = Acts(briefs, call).load(reference).name
        recorded = briefs.apply(name, rule(briefs.load(name)))
        scope = briefs.load(name)
    finding = evidence_gate.judge(scope, evidence.find(scope, item))
    if not finding.met:
        call.warnings.append(f"This does not meet item {item}: {finding.cause}. Instead: {finding.fix(scope)}")
    unmet = [each.criterion.label for each in evidence_gate.judgements(scope) if not each.met]
    done = (
        f"Recorded {payload} for item {item} of {name}."
        if recorded
        else f"No-op: item {item} of {name} has this {payload}."
    )
    left = f"Still unmet: {', '.join(unmet)}." if unmet else "Every criterion is met."
    return Reply(summary(scope, recorded) | {"item": finding.criterion.label, "unmet": unmet}, f"{done} {left}")
