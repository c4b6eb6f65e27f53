"""The random steps of a history. Most fall on one or two scopes, since faults need people to collide."""

import json

from tests.support.team import checks, moves
from tests.support.team.memory import MARKER, SUFFIX, Edit
from tests.support.world import verdict

MOST_BRANCHES = 4
_DATE = "2026-07-01-"


def pick(team, desk, *folders):
    """One of this checkout's briefs, from these folders if it has any there."""
    briefs = desk.snapshot().briefs
    briefs = [brief for brief in briefs if brief.folder in folders] or briefs
    weights = [team.interest.get(team.memory.scope(brief.name), 3) for brief in briefs]
    return team.chance.choices(briefs, weights)[0]


def advance(team, desk):
    """Take a scope on, by one stage or by several."""
    name = pick(team, desk, "proposed", "pending", "active").name
    for _ in range(team.chance.choice([1, 2, 3, 3])):
        match [brief.folder for brief in desk.snapshot().briefs if brief.name == name]:
            case ["proposed"]:
                went = team.act(desk, "scope:promote", name)
            case ["pending"]:
                if went := team.act(desk, "scope:activate", name):
                    write_code(team, desk)
            case ["active"]:
                went = moves.finish(team, desk, name)
            case _:
                went = False
        if not went:
            return


def write_code(team, desk):
    """A review is bound to the code that it saw."""
    path = f"src/{next(team.numbers)}.txt"
    team.note(desk, f"echo {path} > {path}")
    desk.put(path, f"{path}\n")


def edit(team, desk):
    """Each edit leaves a marker that is found nowhere else. A deletion leaves one too, in place of what it deletes."""
    brief = pick(team, desk)
    plan, notes = brief.plan, brief.plan.setdefault("narratives", {})
    kinds = ["add a note"] * 3 + ["retitle"] * 2
    kinds += ["add a criterion"] * 2 * (brief.folder not in ("completed", "cancelled"))
    kinds += ["replace a note"] * 3 * any(map(MARKER.match, notes))
    match kind := team.chance.choice(kinds):
        case "retitle":
            marker = plan["title"] = team.marker(desk, brief.name, plan["title"])
        case "add a criterion":
            marker = team.marker(desk, brief.name)
            plan["items"].append({"title": marker, "status": "pending"})
        case _:
            old = team.chance.choice([*filter(MARKER.match, notes)]) if kind == "replace a note" else None
            marker = team.marker(desk, brief.name, old)
            # Git merges notes that are far enough apart, and leaves the others to the rebuild.
            pairs = [pair for pair in notes.items() if pair[0] != old]
            pairs.insert(team.chance.randint(0, len(pairs)), (marker, "A note"))
            plan["narratives"] = dict(pairs)
    replaced = team.memory.edits[marker].replaces
    team.note(desk, f"# edit {brief.path}: {kind}, {marker}{f' in place of {replaced}' if replaced else ''}")
    desk.put(brief.path, brief.data)
    desk.unrecorded.add(marker)
    if team.chance.random() < 0.6:
        moves.record(team, desk)


def create(team, desk):
    """Some titles are ones that another clone may choose too."""
    number = next(team.numbers)
    title, marker = team.chance.choice(["Popular idea", f"Idea {number}"]), f"mark{number}x"
    epics = [brief.name for brief in desk.snapshot().briefs if team.memory.scope(brief.name).endswith("-epic")]
    parent = [f"--parent={epics[0]}"] if epics and team.chance.random() < 0.6 else []
    result = team.run(desk, "scope:create", f"--title={title}", f"--item={marker}", *parent, f"--actor={desk.name}")
    if not result.code:
        team.memory.edits[marker] = Edit(result.json["name"])
        desk.change.markers.add(marker)
        team.touch(desk, result.json["name"])
        if parent:  # which gains an entry, and that is more than a link that follows a move
            team.touch(desk, epics[0])


def evidence(team, desk):
    brief = pick(team, desk, "active")
    moves.meet(team, desk, brief.name, team.chance.randint(1, max(1, len(brief.plan["items"]))))


def review(team, desk):
    name, findings = pick(team, desk, "active").name, team.chance.choice([[], ["A fault"]])
    team.has_failed_review |= bool(findings)
    if team.chance.random() < 0.5:
        moves.review(team, desk, name, *findings)
    else:
        team.act(desk, "review:record", name, f"--report={json.dumps(verdict(*findings))}", actor="reviewer")


def cancel(team, desk):
    team.act(desk, "scope:cancel", pick(team, desk).name)


def block(team, desk):
    brief = pick(team, desk, "active")
    team.act(desk, "scope:unblock" if brief.plan["status"] == "blocked" else "scope:block", brief.name)


def requeue(team, desk):
    """Often someone takes it up again at once."""
    name = pick(team, desk, "active").name
    if team.act(desk, "scope:requeue", name, "--reason=Too slow", "--confirm") and team.chance.random() < 0.6:
        team.act(desk, "scope:activate", name)


def plan(team, desk):
    flag = team.chance.choice(["--priority=high", "--priority=low", f"--tag={desk.name}", "--rank=1"])
    team.act(desk, "scope:edit", pick(team, desk).name, flag)


def depend(team, desk):
    name, other = pick(team, desk).name, team.chance.choice(desk.snapshot().briefs).name
    if name != other:
        team.act(desk, "scope:depend", name, f"--on={other}")


def reach(team, desk):
    """Act on a scope as another checkout has it, where it may be further on, or have a name that is unknown here."""
    brief = pick(team, team.chance.choice(team.desks))
    on_active = team.chance.choice(["block", "block" if team.has_failed_review else "complete"])
    verb = {"proposed": "promote", "pending": "activate", "active": on_active}
    team.act(desk, f"scope:{verb.get(brief.folder, 'cancel')}", brief.name)


def rename(team, desk):
    brief, new = pick(team, desk), f"{_DATE}renamed-{next(team.numbers)}"
    team.memory.renamed(brief.name, new)
    if team.chance.random() < 0.5:
        team.act(desk, "scope:rename", brief.name, team.chance.choice([new, new + SUFFIX]))
    else:
        moves.save(team, desk)
        team.git(desk, "mv", brief.path, brief._replace(name=new).path)
        team.touch(desk, new)
        moves.record(team, desk)


def remove(team, desk):
    """The other steps need a brief to work on, so the last story always stays."""
    name = pick(team, desk).name
    if not team.memory.scope(name).endswith("-story-c"):
        team.act(desk, "scope:remove", name, "--reason=Not wanted")


def reopen(team, desk):
    name = pick(team, desk, "completed", "cancelled").name
    team.act(desk, "scope:reopen", name, "--reason=Review comments", *team.chance.choice([[], ["--to=pending"]]))


def shelve(team, desk):
    branches = [each.branch for each in team.desks if each.clone == desk.clone and each.branch != desk.branch]
    what = team.chance.choice([pick(team, desk).name, *(f"--branch={each}" for each in branches if each != "main")])
    before = desk.snapshot()
    team.run(desk, "ledger:shelve", what)
    if team.chance.random() < 0.5:
        edit_or_advance(team, desk)
        before = desk.snapshot()
        team.run(desk, "ledger:shelve", what, "--undo")
    team.check(checks.follows(team.memory, before, desk.snapshot()))


def edit_or_advance(team, desk):
    team.chance.choice([edit, advance])(team, desk)


def branch(team, desk):
    if len(team.desks) < len(team.homes) + MOST_BRANCHES:
        edit_or_advance(team, moves.branch(team, desk.clone))


def land(team, desk):
    how = team.chance.choice(["merge", "squash", "squash", "rebase"])
    if desk.branch == "main":
        moves.land(team, desk, how)
        return
    if how != "rebase" and team.chance.random() < 0.3:
        moves.land(team, moves.merge_at_home(team, desk, how), "merge")
    elif not moves.land(team, desk, how):
        return
    team.chance.choice([moves.delete, moves.retire])(team, desk)


def abandon(team, desk):
    if desk.branch != "main":
        moves.save(team, desk)
        moves.delete(team, desk)
        advance(team, team.homes[desk.clone])


def view(team, desk):
    if others := [each for each in team.desks if each.branch != "main" and each is not desk]:
        moves.view(team, desk, team.chance.choice(others))
        advance(team, desk)


def stash(team, desk):
    if not desk.is_dirty:
        edit_or_advance(team, desk)
    meanwhile = team.chance.choice([moves.update, moves.update, edit_or_advance])
    moves.stash(team, desk, lambda: meanwhile(team, desk), drop=team.chance.random() < 0.2)


def revert(team, desk):
    if landings := [each for each in team.landings if each[1]] or team.landings:
        team.landings.remove(landing := team.chance.choice(landings))
        moves.revert(team, desk := moves.branch(team, desk.clone), *landing)
        land(team, desk)


STEPS = {
    edit: 22,
    advance: 16,
    create: 3,
    evidence: 2,
    review: 2,
    cancel: 2,
    block: 2,
    requeue: 3,
    plan: 2,
    depend: 2,
    reach: 2,
    rename: 3,
    remove: 1,
    reopen: 3,
    shelve: 2,
    branch: 6,
    moves.commit: 3,
    moves.update: 9,
    land: 14,
    abandon: 2,
    view: 3,
    stash: 3,
    revert: 4,
}
"""How often each step is taken."""
_NEEDS = {rename: "scope:rename", remove: "scope:remove", reopen: "scope:reopen", shelve: "ledger:shelve"}
_NEEDS |= {requeue: "scope:requeue", plan: "scope:edit"}


def take(team, count):
    steps = {step: weight for step, weight in STEPS.items() if team.program.has(_NEEDS.get(step))}
    scopes = [brief.name for brief in team.main.briefs]
    team.interest = dict.fromkeys(scopes, 1) | dict.fromkeys(team.chance.sample(scopes, team.chance.randint(1, 2)), 12)
    for _ in range(2):
        moves.branch(team, team.chance.choice("aab"))
    for number, step in enumerate(team.chance.choices([*steps], [*steps.values()], k=count), 1):
        desk = team.chance.choice(team.desks)
        team.log.append(f"# Step {number}: {step.__name__}, in {desk.name}")
        step(team, desk)
