"""One history, from a copy of a template to the checks at its end."""

import os
import random
import shutil
import tempfile
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path

from tests.support.team import checks, moves, steps
from tests.support.team.program import START, Program
from tests.support.team.team import Desk, Stopped, Team
from tests.support.world import World

LENGTH = 16
SCRATCH = Path("/dev/shm" if os.access("/dev/shm", os.W_OK) else tempfile.gettempdir())
_KEPT = "steps.txt"


class Histories:
    """Makes teams. `folder` holds the templates that they start from, and `program` names an installed xledger."""

    def __init__(self, folder, program=None):
        self.folder, self.program = Path(folder), Program(folder, program)

    def template(self, needs_review, stories):
        """A bare origin whose main has an epic with stories, and three clones that have each read it."""
        folder = self.folder / f"{stories}-{needs_review}"
        if folder.exists():
            return folder
        first = World(self.folder / f"{folder.name}-first")

        def run(world, *args):
            self.program.tick("template")
            result = self.program.run(world, *args, "--json")
            assert result.code == 0, result
            return result.json

        with self.program.isolated(START - timedelta(hours=1)):
            first.git("init", "--template=")
            run(first, "init")
            epic = run(first, "scope:create", "--title=Epic", "--item=Its stories are done")["name"]
            for letter in stories:
                name = run(first, "scope:create", f"--title=Story {letter}", "--item=It works", "--parent", epic)[
                    "name"
                ]
                first.edit(name, narratives={"Problem": "It is slow", "Plan": "Measure", "Risk": "None"})
            run(first, "ledger:record")
            run(first, "policy:set", "requireReview", str(needs_review).lower())
            run(first, "project:render")
            first.commit("Plan the epic")
            first.git("clone", "--bare", "--template=", ".", folder / "origin")
            World(folder / "origin").git("repack", "-ad")
            for name in "abc":
                World(folder).git("clone", "--template=", "origin", name)
                World(folder / name).git("remote", "set-url", "origin", "../origin")
                run(World(folder / name), "scope:list")
        return folder

    @contextmanager
    def team(self, seed, clones="ab", *, needs_review=False, stories="abc", keep=False):
        template, folder = self.template(needs_review, stories), _folder_for(seed)
        for name in ("origin", *clones):
            shutil.copytree(template / name, folder / name)
        team = Team(folder, self.program, seed, clones, needs_review=needs_review)
        try:
            with self.program.isolated(), suppress(Stopped):
                yield team
        finally:
            if keep:
                (folder / _KEPT).write_text("\n".join(team.log) + "\n")
            else:
                shutil.rmtree(folder, ignore_errors=True)

    def play(self, seed, length=LENGTH, *, keep=False):
        """The team after its history, with `faults` and `log`."""
        chance = random.Random(f"team {seed}")
        with self.team(seed, chance.choice(["ab", "ab", "abc"]), needs_review=chance.random() < 0.4, keep=keep) as team:
            steps.take(team, length)
            wind_up(team)
            inspect(team)
        return team


def _folder_for(seed):
    """An activation records its worktree's path, so a seed gives the same event ids only in the same folder."""
    folder = SCRATCH / f"xledger-team-{seed}"
    if (folder / _KEPT).exists():
        shutil.rmtree(folder, ignore_errors=True)
    try:
        folder.mkdir(mode=0o700)
    except FileExistsError:  # another run has it
        return Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=SCRATCH))
    return folder


def wind_up(team):
    """Most work lands. The rest stays open, so that the last checks meet work that is elsewhere."""
    team.log.append("# Winding up")
    for desk in team.chance.sample(team.desks, len(team.desks)):
        if desk.change.scopes and (desk.branch == "main" or team.chance.random() < 0.7):
            steps.land(team, desk)
        else:
            moves.save(team, desk)


def inspect(team):
    team.log.append("# Checking main")
    has_here = team.program.has("scope:list --here")
    team.git(team.homes["a"], "clone", "-q", "--template=", "../origin", "../fresh")
    fresh = Desk(team.folder / "fresh", team.main)
    assert fresh.snapshot() == team.main, "the model has lost track of main"
    rows = team.run(fresh, "scope:list", must=True).json
    team.check(checks.lists_the_files(rows, team.main, with_landed=has_here))
    first = team.git(fresh, "rev-list", "--max-parents=0", "HEAD")
    team.check(
        checks.no_finding(team.memory, team.gates(fresh, f"{moves.GUARD} --base-ref={first}", *moves.VALIDATORS))
    )
    for clone, desk in team.homes.items():
        if desk.change.scopes:
            desk = moves.branch(team, clone)
        moves.update(team, desk, "merge")
        # A completion that waits for its criterion is a true finding.
        if not any(each.is_waiting for each in team.desks if each.clone == clone):
            team.check(checks.no_finding(team.memory, team.gates(desk, *moves.VALIDATORS)))
        if has_here:
            team.check(checks.same_rows(rows, team.run(desk, "scope:list", "--here", must=True).json))
            team.check(checks.standings(team.memory, team.run(desk, "ledger:log", must=True).json, team.main.files))


def story(team):
    """What a person needs to understand a failure, and to see it again."""
    faults = [f"{name}: {text}" for name, text in team.faults.items()]
    again = f"python -m tests.support.team.soak --only {team.seed}"
    return "\n".join([f"Seed {team.seed} fails. To run it again and keep its folder: {again}", *team.log, "", *faults])
