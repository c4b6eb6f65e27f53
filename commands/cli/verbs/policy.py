import json

import click

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import as_of_option, confirm_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.cli.verb import verb
from xledger.commands.services.authority import policy
from xledger.ledger.formats import exact_json
from xledger.ledger.policy.defaults import DEFAULTS, NO_EFFECT
from xledger.ledger.times import exact, timestamp

_note_option = click.option("--reason", "--note", "reason", help="Why, for the record.")


@verb("policy:show", "--field wipCap", takes_format=True)
@click.option("--field", help="Only this one.")
@click.option("--changed-only", is_flag=True, help="Only those that the project sets.")
@click.option("--all", "everything", is_flag=True, help="With --json, Directive's object in place of a list.")
@as_of_option
def show(caller: Caller, field: str | None, changed_only: bool, everything: bool, as_of: str | None) -> Reply:
    """Show each policy field: its value, its default, and where the value comes from."""
    found = [each for each in policy.show(caller, field, as_of) if not changed_only or each.setting.source != "default"]
    fields = [each.as_json() for each in found]
    whole = {"generated_at": timestamp(as_of or exact(clock.now())), "fields": fields}
    data = fields[0] | whole if field and fields else whole if changed_only or everything else fields
    rows = [(each.full_name, each.setting.source, _shown(each)) for each in found]
    return Reply(data, Table(("Field", "Source", "Value"), rows, "The project sets no policy."))


def _shown(field: policy.Field) -> str:
    cause = NO_EFFECT.get(field.name)
    return json.dumps(field.setting.current, ensure_ascii=False) + f" (no effect: {cause})" * bool(cause)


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
@_note_option
def enforce_branches(caller: Caller, reason: str | None) -> Reply:
    """Require work to be done on branches."""
    return _reply(policy.enforce_branches(caller, reason))


@verb("policy:allow-direct-commits", "--confirm", takes_actor=True)
@confirm_option
@_note_option
def allow_direct_commits(caller: Caller, confirm: bool, reason: str | None) -> Reply:
    """Allow commits straight to the default branch."""
    return _reply(policy.allow_direct_commits(caller, reason, confirm=confirm))


@verb("policy:allow-bot-merge", "--confirm", takes_actor=True)
@confirm_option
@_note_option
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
