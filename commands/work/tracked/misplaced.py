"""Finding a change that git has merged into the wrong brief.

Git pairs a deleted file with the added one that is most like it. When two similar briefs have both moved or been
renamed, it can pair them crosswise, and apply the other side's change to the wrong one without any conflict.
"""

from collections.abc import Sequence

from xledger.commands.adapters import git_merge
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.tracked.compare import Comparison
from xledger.ledger.formats.exact_json import normal
from xledger.ledger.scope.file_state import Values, unordered
from xledger.ledger.scope.late_work import all_names


def mend(briefs: Briefs, names: Sequence[str]) -> None:
    """Call it before these briefs' edits are recorded. The wrong text is kept, in case a person did mean it."""
    found = [briefs.comparison(name) for name in names]
    lost = {each.stream.name: change for each in found if any(change := _not_in_its_file(each))}
    for files in found if lost else ():
        name = files.stream.name
        for verdict in (each for each in files.verdicts if each.state in ("edited", "moved")):
            base, path = files.stream.at(verdict.parents), verdict.copy.place.path
            before, after = unordered(base.brief) if base else set(), unordered(verdict.copy.brief)
            others = (each for each in lost if each != name and before != after)
            owner = next((e for e in others if after - before <= lost[e][0] and before - after <= lost[e][1]), None)
            if owner and not git_merge.is_changed_by_hand(briefs.work.checkout, path):
                briefs.work.keep(path, verdict.copy.brief.text.encode(), quiet=True)
                briefs.discount(name, {normal(verdict.copy.brief.text)}, files.from_git)
                if owner not in all_names(name, briefs.in_checkout):
                    note = f"Git put a change to {owner} into {path}. It is taken out, and kept in .deft/kept/."
                    briefs.work.notes.append(note)


def _not_in_its_file(files: Comparison) -> tuple[Values, Values]:
    """The values that a merge of the scope's events adds and removes, but that git has not changed in its brief."""
    merged = files.at_base
    if merged is None or len(files.base) < 2:
        return set(), set()
    sides = [unordered(scope.brief) for head in files.base if (scope := files.stream.at((head,)))]
    if len(sides) < len(files.base):  # a side that renamed it has no state
        shared = files.stream.shared_by(files.base)
        sides += [unordered(scope.brief) for scope in [files.stream.up_to(shared).state] if scope]
    shown, values = [unordered(each.copy.brief) for each in files.verdicts] or sides, unordered(merged.brief)
    return (values - set.intersection(*shown), set.union(*shown) - values) if shown else (set(), set())
