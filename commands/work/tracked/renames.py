"""Finding the briefs that someone has renamed by hand. Each rename is a pair of the old name and the new one."""

from collections import Counter
from collections.abc import Callable

from xledger.commands.work.project import Project
from xledger.commands.work.replication import checkout_events
from xledger.commands.work.tracked.compare import Comparison, all_places
from xledger.ledger.scope import renaming
from xledger.projections.read import scopes

Compare = Callable[[str], Comparison]


def by_hand(project: Project, compare: Compare) -> dict[str, tuple[str, str]]:
    """By either of its names, each scope whose brief is missing, and is there under a name that is new.

    If two briefs could be meant, neither is taken for a rename.
    """
    on_disk = {place.stream for place in all_places(project.checkout) if place.folder}
    recorded = {name for name, _ in scopes.recorded_files(project.db).values() if "/" not in name}
    # The tables also show what was done elsewhere. A scope with such work may be here or not, whatever they say.
    lagging = {name for name in checkout_events.lagging(project) if "/" not in name}
    if not (maybe_new := on_disk - (recorded - lagging)):
        return {}
    missing = {name: scope for name in (recorded | lagging) - on_disk if (scope := compare(name).at_base)}
    added = (compare(name) for name in maybe_new) if missing else ()
    pairs = [
        (old, new.stream.name)
        for new in added
        if len(new.verdicts) == 1 and new.at_base is None
        for old, scope in missing.items()
        if (not new.stream.events or new.stream.name in scope.former_names)
        and renaming.is_same_brief(scope.brief, new.verdicts[0].copy.brief)
    ]
    uses = Counter(name for pair in pairs for name in pair)
    return {name: pair for pair in pairs if uses[pair[0]] == uses[pair[1]] == 1 for name in pair}
