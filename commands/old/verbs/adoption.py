"""Starting a project, or adopting one."""

from collections import Counter, defaultdict

import click

from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.commands.services.sessions import freshness
from xledger.commands.services.store.rebuild import record_other_edits
from xledger.commands.work.local import deft_files, snapshots
from xledger.commands.work.tracked import folders, scan
from xledger.commands.work.tracked.compare import UNRECORDED
from xledger.ledger.formats.paths import FOLDERS, PROJECT_DEFINITION
from xledger.ledger.kinds import is_text_file, kind_of
from xledger.ledger.scope.events import DocumentAdopted
from xledger.ledger.wording import counted
from xledger.projections.pages import registry
from xledger.projections.read import scopes
from xledger.projections.reports.validation import Problem, imperfections

_EXAMPLES = 3
_PAST = {"arrived": "arrival", "moved": "move", "edited": "edit", "removed": "removal"}


@verb("init", acts=True)
@click.option("--from-git", is_flag=True, help="First turn the mainline history of the lifecycle folders into events.")
@click.option("--agents-md", is_flag=True, help="Also add a short block to AGENTS.md, which tells agents how to work.")
def init(call: Call, from_git: bool, agents_md: bool) -> Reply:
    """Start a project here, or adopt the xbrief/ or vbrief/ tree that is here.

    Adoption changes no brief, and it is safe to run again.
    """
    since = scan.started()
    with call.work(create=True, carried=True) as work:
        project = work.project
        briefs = work.briefs
        briefs.adopting = not any(scopes.folder_totals(work.db).values())
        if from_git:
            from xledger.commands.services.store.git_history import reconstruct

            reconstruct(work)
        past = Counter(event.type.removeprefix("history.") for event in work.events)
        comparisons = [briefs.record_edits(name) for name in scan.full_scan(briefs.work)]
        layout = folders.layout(project)
        is_new = not (comparisons or past) and scopes.layout(work.db) is None
        if is_new:
            blank = registry.blank_definition(layout)
            briefs.apply(PROJECT_DEFINITION, [DocumentAdopted(blank.text, layout, layout, "")])
        others = [state for state in record_other_edits(briefs.work) if state.state == "unreadable"]
        folders.lay_out(work, layout)
        is_offered = not folders.instruct_agents(work, write=agents_md)
        deft_files.adopt(work)
        left = [state for found in comparisons for state in found.states() if state.state not in UNRECORDED]
        work.after_commit.append(lambda: scan.mark_checked(project, FOLDERS, since, left))
    skipped = [state for found in comparisons for state in found.unreadable] + others
    arrivals = [verdict.copy for found in comparisons for verdict in found.verdicts if verdict.state == "new"]
    problems = [Problem("warning", *problem[1:]) for problem in imperfections(arrivals)]
    call.warnings += [f"Skipped {state.path}: {state.detail}." for state in skipped] + _summaries(problems)
    with call.work() as then:  # AGENTS.md is written only now
        totals = scopes.folder_totals(then.db)
        if not snapshots.latest(then.project, "generation"):
            freshness.stamp(then, "xledger init")
    adopted = len({copy.place.stream for copy in arrivals if copy.place.folder})
    data = {
        "project_root": call.checkout.root,
        "database": call.checkout.database,
        "adopted": adopted,
        "events": len(work.events) + len(then.events),
        "reconstructed": {kind: past[kind] for kind in _PAST},
        "folder_totals": totals,
        "skipped": [state._asdict() for state in skipped],
        "warnings": [problem._asdict() for problem in problems],
    }
    text_files = Counter(
        kind_of(state.name) for state in briefs.work.outside_edits if state.state == "new" and is_text_file(state.name)
    )
    also = "".join(f" Adopted {counted(count, kind)}." for kind, count in text_files.items())
    data |= {"sheets": dict(text_files), "agents_md": folders.INSTRUCTIONS}
    offer = "\nTo tell agents how to work here, in AGENTS.md: xledger init --agents-md" * is_offered
    if is_new:
        return Reply(data, f'Started a project in {layout}/.{also} Next: xledger scope:create --title "..."{offer}')
    done = f"Adopted {counted(adopted, 'scope')} from {layout}/" if adopted else "Nothing new to adopt"
    if past:
        done = "Reconstructed " + ", ".join(counted(past[kind], noun) for kind, noun in _PAST.items())
    if changes := [state for state in briefs.work.outside_edits if state.state != "new"]:
        done += f"; recorded {counted(len(changes), 'outside change')}"
    return Reply(
        data,
        f"{done}: "
        + " ".join(f"{folder}={count}" for folder, count in totals.items())
        + f".{also}" * bool(also)
        + offer,
    )


def _summaries(problems: list[Problem]) -> list[str]:
    """A real project has hundreds of small faults, so each common kind gets one line."""
    by_code = defaultdict(list)
    for problem in problems:
        by_code[problem.code].append(problem)
    lines = []
    for code, alike in by_code.items():
        if code == "twin" or len(alike) <= _EXAMPLES:
            lines += [f"{problem.path}: {problem.message}." for problem in alike]
        else:
            lines.append(f"{alike[0].path}: {alike[0].message}. Likewise {len(alike) - 1} more ({code}).")
    return lines
