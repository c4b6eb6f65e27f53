"""Handing a scope to another agent. Each secret is shown once, as the first field."""

import secrets

import click

from xledger.commands.adapters.terminal import require_person
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import TEXT, confirm_option, scope_argument, verb
from xledger.commands.old.acts import Acts
from xledger.commands.old.call import Call
from xledger.ledger.errors import command
from xledger.ledger.handoff import rules
from xledger.ledger.handoff.tokens import CLAIM, WRITER, fingerprint, hash_of
from xledger.ledger.scope.events import Claimed


@verb("scope:handoff", "rate-limit --to agent:7", claimed=True)
@scope_argument
@click.option("--to", type=TEXT, metavar="ID", help="The only actor or session that may claim it.")
@click.option("--force", is_flag=True, help="Take it from a writer whose token is lost. This needs a person.")
@confirm_option
def hand_off(call: Call, scope: str, to: str | None, force: bool, confirm: bool) -> Reply:
    """Issue a one-time token with which another agent claims the scope. Any earlier token stops working."""
    if force:
        require_person("take a scope from its writer", call.actor, confirm=confirm)
        call.claimed = False
    token = CLAIM + secrets.token_hex(24)
    with call.briefs() if force else call.scopes() as briefs:
        acts = Acts(briefs, call)
        name = (found := acts.load(scope)).name
        acts.work.record(acts.token_stream(name), [rules.offer(acts.work.stream(name), found, token, to, forced=force)])
    return _receipt("claim", token, name, "scope:claim")


@verb("scope:claim", "rate-limit --claim-token xlc_...", acts=True)
@scope_argument
@click.option(
    "--claim-token",
    "--token",
    "presented",
    required=True,
    envvar="XLEDGER_CLAIM_TOKEN",
    help="The token from scope:handoff, if not in XLEDGER_CLAIM_TOKEN.",
)
def claim(call: Call, scope: str, presented: str) -> Reply:
    """Trade a claim token for the writer token, without which nobody can then work on the scope."""
    token = WRITER + secrets.token_hex(24)
    with call.acts() as acts:
        name = (found := acts.load(scope)).name
        claimed = rules.claim(acts.handoff(name), name, presented, {call.actor, call.session}, token)
        acts.work.record(acts.token_stream(name), [claimed])
        acts.briefs.apply(name, [Claimed(call.checkout.root)] if found.folder == "active" else [])
    return _receipt("writer", token, name, "next")


def _receipt(kind: str, token: str, name: str, then: str) -> Reply:
    variable = f"XLEDGER_{kind.upper()}_TOKEN"
    data = {f"{kind}_token": token, "fingerprint": fingerprint(hash_of(token)), "scope": name}
    data |= {"option": f"--{kind}-token", "variable": variable, "next": then}
    return Reply(data, f"{variable}={token}\nThis is shown only once. With it set, run: {command(then, name)}")
