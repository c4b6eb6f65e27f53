"""Reporting the mix of work, and giving old completed briefs what that report needs."""

from datetime import UTC, datetime
from functools import partial
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_history, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.lookup import in_folder
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.services.work_mix import mix_of
from xledger.commands.work.policy import current_settings
from xledger.commands.work.report import report
from xledger.commands.work.unit import UnitOfWork
from xledger.commands.work.write import write
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object, texts_of
from xledger.ledger.formats.issues import Repo, origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.project_checks import capacity
from xledger.ledger.project_checks.capacity import Mix
from xledger.ledger.scope.events import Edited
from xledger.ledger.scope.planning import stated
from xledger.ledger.scope.state import Scope
from xledger.ledger.times import exact, instant, timestamp

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import CapacityAllocation

_BACKFILL = "capacity:backfill"


class Capacity(NamedTuple):
    allocation: "CapacityAllocation"
    mix: Mix | None
    """None if no targets are set."""
    policy_error: str | None

    def as_json(self) -> Object:
        mix = self.mix or Mix([], self.allocation["unit"], 0, [])
        limits = {key: self.allocation.get(key) for key in ("window", "enforcement", "minSampleSize")}
        found = mix._asdict() | {"buckets": [each._asdict() for each in mix.buckets]}
        starved = [each.id for each in mix.starved(self.allocation)]
        return {
            "configured": self.mix is not None,
            **limits,
            **found,
            "starved": starved,
            "policy_error": self.policy_error,
        }


class Stamp(NamedTuple):
    name: str
    metadata: Object
    """The keys that it gains."""


@service
def show(caller: Caller, as_of: str | None = None) -> Capacity:
    with report(caller, as_of) as project:
        setting = current_settings(project)["capacityAllocation"]
        return Capacity(setting.current, mix_of(project, as_of), setting.problem)


@service
def verify(caller: Caller) -> Capacity:
    """Refuses only under `enforce`. Otherwise a starved bucket is a warning."""
    found = show(caller)
    if found.mix and (starved := found.mix.starved(found.allocation)):
        message = f"Behind target: {', '.join(f'{each.id} by {each.deficit:g}' for each in starved)}."
        if found.allocation["enforcement"] == "enforce":
            raise Refusal(
                "capacity", message, f"Take such work next. See: {command('capacity:show')}", **found.as_json()
            )
        caller.warn(message)
    return found


@service
def backfill(caller: Caller, *, apply: bool, window_only: bool) -> list[Stamp]:
    """What a brief says already is never replaced."""
    own = repos.known(caller.checkout, None)
    with write(caller, _BACKFILL, dry_run=not apply) as work:
        allocation, found = work.policy["capacityAllocation"], []
        if not allocation["buckets"]:
            fix = command("policy:show", "--field=capacityAllocation")
            raise BadUsage("not-configured", "Policy capacityAllocation has no buckets.", fix)
        start = capacity.window_start(allocation, work.now)
        for scope in filter(None, map(work.briefs.in_file, in_folder(work, "completed"))):
            gained = _missing(work, scope, own) if scope.folder == "completed" else {}
            completed_at = instant((scope.brief.metadata | gained).get("completedAt"))
            if gained and not (window_only and (completed_at is None or completed_at < start)):
                work.briefs.edit(scope.name, partial(_stamped, gained=gained))
                found.append(Stamp(scope.name, gained))
    return found


def _missing(work: UnitOfWork, scope: Scope, own: Repo | None) -> Object:
    found: Object = {}
    if not scope.brief.metadata.get("capacityBucket"):
        with issue_cache.opened(work.checkout) as cache:
            issues = [cache.get(each.within(own)) for each in origins(scope.brief)]
        labels = [label for each in issues if each for label in each.issue["labels"]]
        found["capacityBucket"] = capacity.bucket_for(
            [*labels, *texts_of(stated(scope.brief, "tags"))], work.policy["capacityAllocation"]
        )
    if not scope.brief.metadata.get("completedAt") and (
        seconds := git_history.first_added(work.checkout, scope.place.path)
    ):
        found["completedAt"] = timestamp(exact(datetime.fromtimestamp(seconds, UTC)))
    return {key: value for key, value in found.items() if value}


def _stamped(scope: Scope, gained: Object) -> list[Edited]:
    brief, place = scope.brief.draft(), scope.place
    brief.plan["metadata"] = brief.metadata | gained
    return [Edited(brief.text, place.directory, place.suffix, scope.status, _BACKFILL)]
