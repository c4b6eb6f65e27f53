"""Showing and changing the policy. Loosening a safeguard needs `confirm`, and a person if the policy says so."""

from collections.abc import Mapping

from xledger.commands.adapters import git_sparse
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.service import require_choice, service
from xledger.commands.work.open import read
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.commands.work.replication.publish import WRITE_ALL_EVENT_FILES
from xledger.commands.work.tracked import folders
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger import finding, lifecycle
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.host_settings import HOSTS
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy import rules, weakening
from xledger.ledger.policy.defaults import DEFAULTS, NO_EFFECT, STRICT
from xledger.ledger.policy.settings import CHANGE_LOG, Setting, settings, values
from xledger.ledger.scope.events import PolicyChanged
from xledger.ledger.store.event import Event

PRESETS = ("strict", "default")


class Field(NamedTuple):
    name: str
    setting: Setting

    @property
    def full_name(self) -> str:
        return f"plan.policy.{self.name}"

    def as_json(self) -> Object:
        current, source = self.setting.current, self.setting.source
        shown = {"name": self.full_name, "current": current, "default": DEFAULTS[self.name], "source": source}
        return shown | {"no_effect": NO_EFFECT.get(self.name)}


class PolicyChange(NamedTuple):
    field: str
    value: object
    recorded: PolicyChanged | None
    """None if the field had that value already."""

    def as_json(self) -> Object:
        return {"name": f"plan.policy.{self.field}", "current": self.value, "changed": self.recorded is not None}


@service
def show(caller: Caller, field: str | None = None, as_of: str | None = None) -> list[Field]:
    """Every field, or only this one. A dotted part of a field gives the whole field."""
    wanted = field and rules.field_named(field).partition(".")[0]
    with read(caller) as project:
        found = _settings_as_of(project, as_of) if as_of else current_settings(project)
    for setting in found.values():
        if setting.problem:
            caller.warn(setting.problem)
    return [Field(name, setting) for name, setting in found.items() if wanted in (None, name)]


@service
def set_field(
    caller: Caller, field: str, value: object, reason: str | None = None, *, confirm: bool = False
) -> PolicyChange:
    field = rules.field_named(field)
    if cause := NO_EFFECT.get(field.partition(".")[0]):
        caller.warn(f"{field} has no effect here: {cause}.")
    return _change(caller, "policy:set", field, value, reason, confirm=confirm)


@service
def move_to_namespace(caller: Caller) -> bool:
    """Move a bare `plan.policy` to its namespaced key. Returns whether there was one."""
    with write(caller, "migrate:category-b") as work:
        return bool(work.briefs.apply(PROJECT_DEFINITION, rules.move_to_namespace(*folders.definition(work.briefs))))


@service
def preset(caller: Caller, name: str, reason: str | None = None, *, confirm: bool = False) -> list[PolicyChange]:
    """`strict` turns on each field that proof rests on. `default` turns those off that are on."""
    require_choice(name, "preset", PRESETS)
    with read(caller) as project:
        fields = [each for each in STRICT if name == "strict" or current_settings(project)[each].current]
    return _change_all(caller, "policy:preset", dict.fromkeys(fields, name == "strict"), reason, confirm=confirm)


@service
def enforce_branches(caller: Caller, reason: str | None = None) -> PolicyChange:
    return _change(caller, "policy:enforce-branches", "allowDirectCommitsToMaster", False, reason, confirm=False)


@service
def allow_direct_commits(caller: Caller, reason: str | None = None, *, confirm: bool = False) -> PolicyChange:
    return _change(caller, "policy:allow-direct-commits", "allowDirectCommitsToMaster", True, reason, confirm=confirm)


@service
def allow_bot_merge(caller: Caller, reason: str | None = None, *, confirm: bool = False) -> PolicyChange:
    return _change(caller, "policy:allow-bot-merge", "requireHumanMerge", False, reason, confirm=confirm)


@service
def disable_host_hooks(caller: Caller, host: str, reason: str | None = None, *, confirm: bool = False) -> PolicyChange:
    return _change(caller, "policy:disable-host-hooks", f"hostHooks.{host}", False, reason, confirm=confirm)


def _settings_as_of(project: Project, as_of: str) -> dict[str, Setting]:
    definition = project.stream(PROJECT_DEFINITION).as_of(as_of).state
    return settings(definition.brief if definition else None)


def _change(
    caller: Caller, action: str, field: str, value: object, reason: str | None, *, confirm: bool
) -> PolicyChange:
    return _change_all(caller, action, {field: value}, reason, confirm=confirm)[0]


def _change_all(
    caller: Caller, action: str, wanted: Mapping[str, object], reason: str | None, *, confirm: bool
) -> list[PolicyChange]:
    try:
        return _record(caller, action, wanted, reason, confirm=confirm)
    except BadUsage as error:
        if error.code != "person-required":
            raise
    # Only now is it known that a person is needed. They are asked outside the write lock.
    return _record(caller.confirmed("weaken the policy"), action, wanted, reason, confirm=confirm)


def _record(
    caller: Caller, action: str, wanted: Mapping[str, object], reason: str | None, *, confirm: bool
) -> list[PolicyChange]:
    with write(caller, action) as work:
        return [set_in(work, field, value, reason, confirm=confirm) for field, value in wanted.items()]


def set_in(work: UnitOfWork, field: str, value: object, reason: str | None, *, confirm: bool) -> PolicyChange:
    place, definition = folders.definition(work.briefs)
    changes = rules.change(place, definition, field, value, confirm=confirm, reason=reason)
    if not changes:
        return PolicyChange(field, value, None)
    before = values(definition)
    is_weakened = weakening.weakenings(before, values(Brief(changes[0].text)))
    if is_weakened and before["requirePersonToWeakenPolicy"]:
        lifecycle.require_caller(lifecycle.WEAKEN_POLICY, work.caller, lambda: None, work.now)
    event = work.briefs.apply(PROJECT_DEFINITION, changes)[-1]
    if is_weakened and work.caller.is_person:
        _acknowledge(work, event, reason, is_signed=bool(before["allowedSigners"]))
    _add_to_log(work, changes[0])
    if field == "eventFiles" and value is True:
        _start_event_files(work)
    if value is False and (host := HOSTS.get(field.removeprefix("hostHooks."))):
        from xledger.commands.services.hosts import hook_settings

        hook_settings.uninstall(work, host)
    return PolicyChange(field, value, changes[0])


def _acknowledge(work: UnitOfWork, event: Event, reason: str | None, *, is_signed: bool) -> None:
    """The person has just confirmed this very change, so its finding is closed, unless that takes a signature."""
    found = finding.finding_id(weakening.KIND, event)
    if is_signed:
        sign = finding.to_acknowledge(found, "--key", "FILE")
        work.notes.append(f"An allowed signer must accept this before check passes: {sign}")
    else:
        closing = finding.Acknowledged(weakening.KIND, event.stream, reason or "confirmed as it was made")
        work.record(finding.stream_of(found), [closing])


def _add_to_log(work: UnitOfWork, change: PolicyChanged) -> None:
    git_sparse.require_present(work.checkout, [CHANGE_LOG])
    log = work.checkout.read(CHANGE_LOG) if work.checkout.stat(CHANGE_LOG) else None
    work.append(CHANGE_LOG, rules.log_entry(log, change, work.author))


def _start_event_files(work: UnitOfWork) -> None:
    """Have this very command write the event files of all earlier history.

    The unit of work has to be told, because it reads the policy from the file, which is not written until the commit.
    """
    work.keeps_event_files = True
    work.cache_updates[WRITE_ALL_EVENT_FILES] = True
