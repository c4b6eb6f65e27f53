"""What the team does with git, each as docs/teams.md and the Fix lines say."""

import json

from tests.support.team import checks
from tests.support.team.memory import Change
from tests.support.team.team import Desk
from tests.support.world import verdict

GUARD = "verify:completed-write-guard"
VALIDATORS = ("ledger:audit --fail-on=any", "ledger:verify", "ledger:rebuild --check")


def fetch(team, desk):
    if team.fetched[desk.clone] is not team.main:
        team.git(desk, "fetch", "-q")
        team.fetched[desk.clone] = team.main


def branch(team, clone):
    """A new worktree, on a new branch from the latest main."""
    home, name = team.homes[clone], f"{clone}{next(team.numbers)}"
    fetch(team, home)
    team.git(home, "worktree", "add", "-q", "--no-track", "-b", name, f"../{name}", "origin/main")
    team.desks.append(Desk(team.folder / name, team.main))
    return team.desks[-1]


def reviewer(team, desk):
    """A worktree in which someone else has checked out this desk's work."""
    save(team, desk)
    if other := team.reviewers.get(desk.clone):
        team.git(other, "clean", "-qfd")
        team.git(other, "checkout", "-qf", "--detach", desk.branch)
    else:
        name = f"{desk.clone}-review"
        team.git(desk, "worktree", "add", "-q", "--detach", f"../{name}", desk.branch)
        other = team.reviewers[desk.clone] = Desk(team.folder / name, None)
    return other


def review(team, desk, name, *findings):
    """Someone else reviews this desk's work, from a worktree of their own."""
    report = json.dumps(verdict(*findings))
    return team.act(reviewer(team, desk), "review:record", name, f"--report={report}")


def meet(team, desk, name, item):
    if team.program.has("evidence:run"):
        return team.act(desk, "evidence:run", name, f"--item={item}", "--command=true")
    return team.act(desk, "evidence:record", name, f"--item={item}", "--kind=test", "--pointer=tests", actor="ci")


def finish(team, desk, name):
    """Meet each open criterion, get a review if policy asks for one or one has failed, and complete the scope."""
    met = set()
    if team.program.has("evidence:run"):
        team.act(desk, "evidence:run", name)  # the earlier runs may be stale
    # A verb can bring along a criterion that the file did not have.
    while unmet := [n for each in desk.snapshot().briefs if each.name == name for n in each.unmet if n not in met]:
        met.add(unmet[0])
        if not meet(team, desk, name, unmet[0]):
            return False
    if team.needs_review or team.has_failed_review:
        review(team, desk, name)
    return team.act(desk, "scope:complete", name)


def record(team, desk):
    before = desk.snapshot()
    team.run(desk, "ledger:record", f"--actor={desk.name}", must=True)
    desk.unrecorded.clear()
    team.check(checks.follows(team.memory, before, desk.snapshot()))


def commit(team, desk):
    if desk.unrecorded:
        desk.has_unrecorded_commit = True
        team.memory.may_return |= desk.unrecorded
    if desk.is_dirty:
        team.git(desk, "add", "-A")
        team.git(desk, "commit", "-q", "--allow-empty", "-m", "Work")
        desk.is_dirty = False


def save(team, desk):
    """Record and commit everything, and check the change as it then stands."""
    if desk.unrecorded:
        record(team, desk)
    commit(team, desk)
    tip = desk.snapshot()
    team.check(checks.own_story(team.memory, desk.base, tip, desk.change.scopes))
    return tip


def settle(team, desk, *, is_explained=True):
    """Mend the files after git has combined two sides. `is_explained` says that each side had recorded its edits."""
    rebuilt = team.run(desk, "ledger:rebuild", f"--actor={desk.name}", must=True)
    if is_explained:
        team.check(checks.authored_nothing(team.memory, rebuilt.new))
    desk.is_dirty |= bool(rebuilt.json["written"] or rebuilt.json["removed"])
    for _ in range(8):
        if not (conflicts := team.run(desk, "ledger:conflicts", must=True).json):
            break
        resolve(team, desk, conflicts[0])
    else:
        team.stop("stuck", f"resolving does not end the conflict: {conflicts[0]}")
    if unreadable := desk.snapshot().unreadable:
        team.stop("stuck", f"the rebuild left {unreadable} unreadable")


def resolve(team, desk, conflict):
    name, fields, sides = conflict["name"], conflict["fields"], conflict["sides"]
    kept = team.chance.choice(sides)
    team.note(desk, f"# in conflict: {', '.join(fields)}")
    team.tally["conflict", ", ".join(fields)] += 1
    args = name, f"--keep={kept['id'][:12]}", f"--actor={desk.name}"
    for new in team.run(desk, "ledger:resolve", *args, scope=name, must=True).json["renamed"]:
        team.memory.renamed(name, new)
    team.touch(desk, name)
    if {"plan.title", "resolution"} & {*fields}:
        team.memory.given_up |= {side["title"] for side in sides} - {kept["title"]}
    briefs = team.memory.by_scope(desk.snapshot())[team.memory.scope(name)]
    titles = [brief.plan["title"] for brief in briefs]
    if "plan.title" in fields and len(sides) == 2 and titles and kept["title"] not in titles:
        # A title that is chosen under a former name can be in conflict with one that was given under the new name,
        # or its own side can have replaced it there.
        left = team.run(desk, "ledger:conflicts", must=True).json
        replaced = {edit.replaces for marker, edit in team.memory.edits.items() if marker in titles}
        if kept["title"] not in replaced | {side["title"] for each in left for side in each["sides"]}:
            team.check([("lost-edit", f"the side with the title {kept['title']} was chosen, and {name} has {titles}")])


def merge(team, desk, theirs, *args):
    """Run a git command that takes in `theirs`, and commit the result."""
    ours = save(team, desk)
    is_clean = team.git(desk, *args, may_fail=True) is not None
    desk.is_dirty = not is_clean or "--squash" in args
    settle(team, desk)
    commit(team, desk)
    desk.has_merge_commit |= "--squash" not in args
    joined(team, desk, ours, theirs)


def rebase(team, desk):
    ours = save(team, desk)
    is_done = team.git(desk, "rebase", "-q", "origin/main", may_fail=True) is not None
    for _ in range(50):
        if is_done:
            break
        settle(team, desk, is_explained=not desk.has_unrecorded_commit)
        team.git(desk, "add", "-A")
        is_done = team.git(desk, "rebase", "--continue", may_fail=True) is not None
    else:
        team.stop("stuck", "the rebase does not end")
    desk.is_dirty = False
    settle(team, desk, is_explained=not desk.has_unrecorded_commit)
    commit(team, desk)
    joined(team, desk, ours, team.main)


def joined(team, desk, *sides):
    result = desk.snapshot()
    for side in sides:
        team.check(checks.follows(team.memory, side, result))


def update(team, desk, how=None):
    """Take in main. A rebase drops merge commits, and the resolutions in them, so a branch that has one merges."""
    fetch(team, desk)
    if desk.base is not team.main:
        if not (desk.change.scopes or desk.is_dirty) and desk.snapshot() == desk.base:
            team.git(desk, "reset", "-q", "--hard", "origin/main")  # there is nothing to combine, so nothing to mend
        elif (how or team.chance.choice(["merge", "rebase"])) == "rebase" and not desk.has_merge_commit:
            rebase(team, desk)
        else:
            merge(team, desk, team.main, "merge", "-q", "--no-edit", "origin/main")
        desk.base = team.main


def passes_ci(team, desk):
    """Meet the criteria that a merge has put beside a completion. False if that must wait for another branch."""
    for brief in save(team, desk).briefs:
        # A review that is required has not seen such a criterion, even if it came with its evidence.
        is_unreviewed = team.needs_review and (
            any(item["status"] == "pending" for item in brief.plan["items"]) or _lost_its_review(team, desk, brief)
        )
        if brief.plan["status"] == "completed" and (brief.unmet or is_unreviewed):
            team.check(checks.some_finding(team.gates(desk, GUARD, *VALIDATORS), brief))
            if not finish(team, desk, brief.name) and _is_completed(desk, brief.name):
                if not _is_worked_on_elsewhere(team, desk, brief.name):
                    team.stop("stuck", f"{brief.name} has an unmet criterion, and cannot be completed again")
                desk.is_waiting = True
                return False
    save(team, desk)
    team.check(checks.no_finding(team.memory, team.gates(desk, GUARD)))
    desk.is_waiting = False
    return True


def _lost_its_review(team, desk, brief):
    """A resolution can choose the completion whose review saw fewer criteria, though the other side ticked the rest."""
    resolved = team.memory.scopes_of(desk.snapshot().files - desk.base.files, "ledger:resolve")
    if team.memory.scope(brief.name) not in resolved:
        return False
    found = team.run(desk, GUARD).json["checks"]
    return any(each["name"] == brief.path and "a merge has added a criterion" in each["message"] for each in found)


def _is_completed(desk, name):
    """A verb can bring along another branch's reopening, which leaves nothing to prove here."""
    return any(brief.name == name and brief.plan["status"] == "completed" for brief in desk.snapshot().briefs)


def _is_worked_on_elsewhere(team, desk, name):
    absent = team.memory.events(team.memory.files.keys() - desk.snapshot().files)
    scope = team.memory.scope(name)
    return any(each.desk.clone == desk.clone and team.memory.scope(each.stream) == scope for each in absent)


def land(team, desk, how):
    """Bring a branch up to date and put it on main as a forge does: by `merge`, `squash` or `rebase`."""
    update(team, desk, "rebase" if how == "rebase" else None)
    if not passes_ci(team, desk):
        return False
    tip, target = desk.snapshot(), "HEAD"
    if desk.branch != "main" and how != "rebase":
        parents = ["-p", "origin/main", *(["-p", "HEAD"] if how == "merge" else [])]
        target = team.git(desk, "commit-tree", "HEAD^{tree}", *parents, "-m", f"{how.title()} {desk.name}")
        team.landings.append((target, team.memory.scopes_of(tip.files - team.main.files, "scope:complete")))
    team.git(desk, "push", "-q", "origin", f"{target}:refs/heads/main")
    team.memory.landed |= desk.change.markers
    team.check(checks.nothing_lost(team.memory, team.memory.landed, tip))
    team.check(checks.only_forwards(team.memory, team.main, tip))
    if team.needs_review:
        team.check(checks.reviews_travel(team.memory, team.main, tip))
    team.main = team.fetched[desk.clone] = desk.base = tip
    desk.change, desk.has_merge_commit, desk.has_unrecorded_commit = Change(), False, False
    return True


def merge_at_home(team, desk, how):
    """Merge or squash a branch that may be out of date into the clone's own main."""
    home, theirs = team.homes[desk.clone], save(team, desk)
    update(team, home)
    save(team, home)
    merge(team, home, theirs, "merge", "-q", "--no-edit", "--squash" if how == "squash" else "--no-ff", desk.branch)
    home.change.absorb(desk.change)
    home.has_unrecorded_commit |= desk.has_unrecorded_commit
    return home


def retire(team, desk):
    """Leave a finished branch and its worktree lying around."""
    team.desks.remove(desk)
    team.retired.append(desk)


def delete(team, desk):
    home = team.homes[desk.clone]
    team.desks.remove(desk)
    team.git(home, "worktree", "remove", "--force", f"../{desk.name}")
    team.git(home, "branch", "-qD", desk.branch)
    if desk.is_pushed:
        team.git(home, "push", "-q", "origin", "--delete", desk.branch)
    desk.is_deleted = True


def view(team, desk, other):
    """Check out somebody's pull request, read, and go back."""
    theirs = save(team, other)
    if other.clone != desk.clone:
        team.git(other, "push", "-qf", "origin", other.branch)
        other.is_pushed = True
        team.git(desk, "fetch", "-q")
    save(team, desk)
    team.git(desk, "checkout", "-q", "--detach", other.branch if other.clone == desk.clone else f"origin/{other.name}")
    team.run(desk, team.chance.choice(["status", "scope:list"]))
    if desk.snapshot() != theirs:
        team.stop("other-story", "reading changed the files")
    team.git(desk, "checkout", "-q", desk.branch)


def stash(team, desk, meanwhile, *, drop=False):
    """All worktrees share one stack of stashes, so each is taken off within its step."""
    stashed, unrecorded, desk.unrecorded = desk.snapshot(), desk.unrecorded, set()
    team.git(desk, "add", "-A")
    if "No local changes" in team.git(desk, "stash"):
        desk.unrecorded = unrecorded
        return
    desk.is_dirty = False
    if desk.has_unrecorded_commit:  # which the stash may have held the record of
        desk.unrecorded = unrecorded | desk.change.markers
    if drop:
        team.git(desk, "stash", "drop", "-q")
        left = desk.snapshot().markers
        for marker in stashed.markers - left:
            while marker in team.memory.edits and marker not in left:  # it may have held what this one replaced too
                desk.change.markers.discard(marker)
                marker = team.memory.edits[marker].replaces
        return
    meanwhile()
    ours = save(team, desk)
    if team.git(desk, "stash", "pop", "-q", may_fail=True) is None:
        team.git(desk, "stash", "drop", "-q")
    settle(team, desk, is_explained=not (unrecorded or desk.has_unrecorded_commit))
    desk.is_dirty = True
    commit(team, desk)
    joined(team, desk, ours, stashed)


def revert(team, desk, landing, completed):
    """Revert a pull request, restore the event files that git took with it, and reopen what it completed."""
    before = desk.snapshot()
    if team.git(desk, "revert", "--no-commit", "--mainline=1", landing, may_fail=True) is None:
        team.git(desk, "add", "-A")
        team.git(desk, "checkout", "-q", "--no-overlay", "HEAD", "--", "xbrief")
    team.git(desk, "checkout", "-q", "HEAD", "--", ".xledger")
    reverted = desk.snapshot()
    team.memory.reverted |= before.markers - reverted.markers
    team.memory.given_up |= team.memory.reverted
    team.memory.may_return |= reverted.markers - before.markers
    for brief in before.briefs:
        if brief not in reverted.briefs:
            team.touch(desk, brief.name)
    for brief in before.briefs if team.program.has("scope:reopen") else ():
        if team.memory.scope(brief.name) in completed and brief.folder == "completed":
            team.run(desk, "scope:reopen", brief.name, "--reason=Reverted", f"--actor={desk.name}", scope=brief.name)
            team.touch(desk, brief.name)
    settle(team, desk, is_explained=False)
    desk.is_dirty = True
    commit(team, desk)
    joined(team, desk, before)
