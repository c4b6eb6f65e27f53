"""Reading and changing the policy."""

import json
from contextlib import suppress

import click

from xledger.commands.cli.options import as_of_option, confirm_option, reason_option
from xledger.commands.cli.output import Reply, Table
from xledger.commands.old.call import Call, verb
from xledger.commands.work.changes import Changes
from xledger.commands.work.policy import current_settings
from xledger.commands.work.replication.publish import WRITE_ALL_EVENT_FILES
from xledger.commands.work.tracked import folders
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.host_settings import HOSTS
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.policy import rules
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.ledger.policy.settings import CHANGE_LOG, settings
from xledger.ledger.scope.events import PolicyChanged
from xledger.ledger.times import timestamp
from xledger.ledger.wording import one_line


@verb("policy:show", "--field wipCap", formats=True)
@click.option("--field", help="Only this one.")
@as_of_option
def show(call: Call, field: str | None, as_of: str | None) -> Reply:
    """Show each policy field: its value, its default, and where the value comes from."""
    only = field and rules.field_named(field).partition(".")[0]
    with call.reading() as project:
        then = project.stream(PROJECT_DEFINITION).as_of(as_of).state if as_of else None
        found = settings(then and then.brief) if as_of else current_settings(project)
    call.warnings += [setting.problem for setting in found.values() if setting.problem]
    data = [
        {"name": f"plan.policy.{name}", "current": setting.current, "default": DEFAULTS[name], "source": setting.source}
        for name, setting in found.items()
        if only in (None, name)
    ]
    rows = [(each["name"], each["source"], json.dumps(each["current"], ensure_ascii=False)) for each in data]
    return Reply(data[0] if only else data, Table(("Field", "Source", "Value"), rows, ""))


@verb("policy:set", "wipCap 12", acts=True)
@click.argument("field")
@click.argument("value")
@confirm_option
@reason_option
def set_field(call: Call, field: str, value: str, confirm: bool, reason: str | None) -> Reply:
    """Set a field, or a dotted part of one. VALUE is JSON, or else a plain string."""
    parsed: object = value
    with suppress(exact_json.Unreadable):
        parsed = exact_json.loads(value)
    return _change(call, rules.field_named(field), parsed, confirm, reason)


@verb("policy:enforce-branches", acts=True)
@reason_option
def enforce_branches(call: Call, reason: str | None) -> Reply:
    """Require work to be done on branches."""
    return _change(call, "allowDirectCommitsToMaster", False, False, reason)


@verb("policy:allow-direct-commits", "--confirm", acts=True)
@confirm_option
@reason_option
def allow_direct_commits(call: Call, confirm: bool, reason: str | None) -> Reply:
    """Allow commits straight to the default branch."""
    return _change(call, "allowDirectCommitsToMaster", True, confirm, reason)


@verb("policy:allow-bot-merge", "--confirm", acts=True)
@confirm_option
@reason_option
def allow_bot_merge(call: Call, confirm: bool, reason: str | None) -> Reply:
    """Allow agents to merge pull requests."""
    return _change(call, "requireHumanMerge", False, confirm, reason)


@verb("policy:disable-host-hooks", "--host cursor --confirm", acts=True)
@click.option(
    "--host", type=click.Choice(list(DEFAULTS["hostHooks"])), required=True, help="The host to leave unguarded."
)
@confirm_option
@reason_option
def disable_host_hooks(call: Call, host: str, confirm: bool, reason: str | None) -> Reply:
    """Turn the hook off for one host, and take it out of that host's settings."""
    return _change(call, f"hostHooks.{host}", False, confirm, reason)


def _change(call: Call, field: str, value: object, confirm: bool, reason: str | None) -> Reply:
    with call.briefs() as briefs:
        work, (place, brief) = briefs.work, folders.definition(briefs)
        changes = rules.change(place, brief, field, value, confirm=confirm, reason=reason)
        briefs.apply(PROJECT_DEFINITION, changes)
        for change in changes:
            _log(work, change)
        if changes and (field, value) == ("eventFiles", True):
            work.cache_updates[WRITE_ALL_EVENT_FILES] = briefs.work.keeps_event_files = True
        if value is False and (host := HOSTS.get(field.removeprefix("hostHooks."))):
            from xledger.commands.services import hook_install

            hook_install.uninstall(work, host)
    text = f"Set {field} to {changes[0].value}." if changes else f"No-op: {field} is already so."
    return Reply({"name": f"plan.policy.{field}", "current": value, "changed": bool(changes)}, text)


def _log(work: Changes, change: PolicyChanged) -> None:
    present = work.checkout.read(CHANGE_LOG) if work.checkout.stat(CHANGE_LOG) else b""
    opening = "\n" * (not present.endswith(b"\n")) if present else "# Changes to the policy in PROJECT-DEFINITION\n"
    at, actor = timestamp(work.author.at), work.author.actor
    row = f"{at} actor={actor} {change.field}={change.value} previous={change.previous}"
    work.append(CHANGE_LOG, f"{opening}{one_line(row)} changed=true\n".encode())
