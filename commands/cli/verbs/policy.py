import json

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, confirm_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.authority import policy
from xledger.ledger.formats import exact_json
from xledger.ledger.policy.defaults import DEFAULTS


@verb("policy:show", "--field wipCap", takes_format=True)
@click.option("--field", help="Only this one.")
@as_of_option
def show(caller: Caller, field: str | None, as_of: str | None) -> Reply:
    """Show each policy field: its value, its default, and where the value comes from."""
    found = policy.show(caller, field, as_of)
    data = found[0].as_json() if field else [each.as_json() for each in found]
    rows = [
        (each.full_name, each.setting.source, json.dumps(each.setting.current, ensure_ascii=False)) for each in found
    ]
    return Reply(data, Table(("Field", "Source", "Value"), rows, ""))


@verb("policy:set", "wipCap 12", takes_actor=True)
@click.argument("field")
@click.argument("value")
@confirm_option
@reason_option
def set_field(caller: Caller, field: str, value: str, confirm: bool, reason: str | None) -> Reply:
    """Set a field, or a dotted part of one. VALUE is JSON, or else a plain string."""
    return _reply(policy.set_field(caller, field, _json_or_text(value), reason, confirm=confirm))


@verb("policy:preset", "strict", takes_actor=True)
@click.argument("name", type=click.Choice(policy.PRESETS), metavar="strict|default")
@confirm_option
@reason_option
def preset(caller: Caller, name: str, confirm: bool, reason: str | None) -> Reply:
    """Turn on every field that makes "done" mean proven, or turn them off again. policy:set changes any one."""
    changes = policy.preset(caller, name, reason, confirm=confirm)
    lines = [f"Set {each.field} to {each.recorded.value}." for each in changes if each.recorded]
    data = {"preset": name, "changed": bool(lines), "fields": [each.as_json() for each in changes]}
    return Reply(data, "\n".join(lines) or f"No-op: the policy is {name} already.")


@verb("policy:enforce-branches", takes_actor=True)
@reason_option
def enforce_branches(caller: Caller, reason: str | None) -> Reply:
    """Require work to be done on branches."""
    return _reply(policy.enforce_branches(caller, reason))


@verb("policy:allow-direct-commits", "--confirm", takes_actor=True)
@confirm_option
@reason_option
def allow_direct_commits(caller: Caller, confirm: bool, reason: str | None) -> Reply:
    """Allow commits straight to the default branch."""
    return _reply(policy.allow_direct_commits(caller, reason, confirm=confirm))


@verb("policy:allow-bot-merge", "--confirm", takes_actor=True)
@confirm_option
@reason_option
def allow_bot_merge(caller: Caller, confirm: bool, reason: str | None) -> Reply:
    """Allow agents to merge pull requests."""
    return _reply(policy.allow_bot_merge(caller, reason, confirm=confirm))


@verb("policy:disable-host-hooks", "--host cursor --confirm", takes_actor=True)
@click.option(
    "--host", type=click.Choice(list(DEFAULTS["hostHooks"])), required=True, help="The host to leave unguarded."
)
@confirm_option
@reason_option
def disable_host_hooks(caller: Caller, host: str, confirm: bool, reason: str | None) -> Reply:
    """Turn the hook off for one host, and take it out of that host's settings."""
    return _reply(policy.disable_host_hooks(caller, host, reason, confirm=confirm))


def _json_or_text(value: str) -> object:
    try:
        return exact_json.loads(value)
    except exact_json.Unreadable:
        return value


def _reply(change: policy.PolicyChange) -> Reply:
    if change.recorded is None:
        return Reply(change.as_json(), f"No-op: {change.field} is already so.")
    return Reply(change.as_json(), f"Set {change.field} to {change.recorded.value}.")
