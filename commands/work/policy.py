"""The policy in force in a checkout."""

import os
from typing import TYPE_CHECKING, Any, cast

from xledger.commands.adapters.checkout import changed_at, is_settled
from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.ledger import __version__
from xledger.ledger.errors import Refusal
from xledger.ledger.formats.paths import PROJECT_DEFINITION, places_of
from xledger.ledger.policy.defaults import DEFAULTS
from xledger.ledger.policy.settings import Setting, settings

if TYPE_CHECKING:
    from xledger.commands.work.tracked.briefs import Briefs
    from xledger.ledger.policy.fields import Policy


def policy(project: Project, briefs: "Briefs | None" = None) -> "Policy":
    """The value of each field. Given `briefs`, an edit to the project definition is recorded."""
    found = current_settings(project, briefs)
    for setting in found.values():
        if setting.problem:
            project.warn(setting.problem)
    return cast("Policy", {name: setting.current for name, setting in found.items()})


def strict_value(project: Project, name: str) -> Any:
    """The value of a field whose default allows everything.

    An invalid value is refused, because falling back to the default would let a typing error turn the guard off.
    """
    setting = current_settings(project)[name]
    if setting.problem:
        cause = setting.problem.partition(" Its default")[0]
        raise Refusal("bad-policy", cause, "A person must correct the project definition.")
    return setting.current


def keeps_event_files(project: Project) -> bool:
    return checkout_events.can_keep(project.checkout) and bool(current_settings(project)["eventFiles"].current)


def roadmap_folder(project: Project) -> str:
    return str(current_settings(project)["roadmapFolder"].current)


def is_definition_recorded(project: Project) -> bool:
    """True only if the project definition's file is known to hold no unrecorded edit. It is not read for that."""
    current_settings(project)
    cached = project.cache.get("policy")
    return bool(cached and cached["recorded"] and cached["signature"] == _signature(_stats(project)))


def _stats(project: Project) -> list[os.stat_result]:
    return [stat for place in places_of(PROJECT_DEFINITION) if (stat := project.checkout.stat(place.path))]


def _signature(stats: list[os.stat_result]) -> list[str]:
    return [__version__, *DEFAULTS, *(f"{each.st_ino}:{each.st_size}:{changed_at(each)}" for each in stats)]


def current_settings(project: Project, briefs: "Briefs | None" = None) -> dict[str, Setting]:
    # The definition lists every scope, so it is read only when its file has changed.
    signature = _signature(stats := _stats(project))
    cached = project.cache.get("policy")
    if cached and cached["signature"] == signature and (cached["recorded"] or briefs is None):
        return {name: Setting(*setting) for name, setting in cached["settings"].items()}

    from xledger.commands.work.changes import Changes
    from xledger.commands.work.tracked.briefs import Briefs

    settled = all(map(is_settled, stats))
    reader = briefs or Briefs(Changes(project), lambda: checkout_events.can_keep(project.checkout))
    definition, files = reader.in_file(PROJECT_DEFINITION), reader.comparison(PROJECT_DEFINITION)
    found = settings(definition and definition.brief)
    for state in files.unreadable:
        project.warn(f"The recorded policy applies, because {state.path} is unreadable: {state.detail}.")
    if settled and not files.unreadable and (files.verdicts or definition is None):
        recorded = briefs is not None or not any(verdict.payload for verdict in files.verdicts)
        cached = {"signature": signature, "recorded": recorded, "settings": {n: list(s) for n, s in found.items()}}
        if briefs:
            briefs.work.cache_updates["policy"] = cached
        else:
            project.cache.set("policy", cached)
    return found
