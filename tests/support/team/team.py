"""The team's checkouts, and the commands that it runs in them. Each command is logged, and its result is checked."""

import json
import random
import shlex
import subprocess
from collections import Counter
from itertools import count

from tests.support.team import checks
from tests.support.team.memory import Change, Edit, Memory, event_files, snapshot
from tests.support.world import World


class Stopped(Exception):
    """After this fault the history cannot go on."""


class Desk(World):
    """One person's checkout. A clone's first checkout is on main, and each worktree has a branch of its own name."""

    def __init__(self, root, base):
        super().__init__(root)
        self.name, self.clone = root.name, root.name[0]
        self.branch = "main" if self.name == self.clone else self.name
        self.base, self.change = base, Change()
        """Main as this branch last took it in, and what has been done here since the branch last landed."""
        self.unrecorded = set()
        self.is_dirty = self.is_pushed = self.is_deleted = self.is_waiting = False
        self.has_merge_commit = self.has_unrecorded_commit = False

    def snapshot(self):
        return snapshot(self.root)


class Team:
    def __init__(self, folder, program, seed, clones, *, needs_review):
        self.folder, self.program, self.seed, self.needs_review = folder, program, seed, needs_review
        self.chance, self.numbers, self.memory = random.Random(seed), count(1), Memory()
        self.log, self.faults, self.tally = [], {}, Counter()
        self.main = snapshot(folder / clones[0])
        self.memory.learn(folder / clones[0], self.main.files, "init")
        self.homes = {clone: Desk(folder / clone, self.main) for clone in clones}
        self.desks, self.retired, self.reviewers = list(self.homes.values()), [], {}
        self.fetched = dict.fromkeys(clones, self.main)
        self.has_failed_review = False
        self.interest = {}
        """How often each scope is picked, beside the others."""
        self.landings = []
        """Each commit that landed a whole branch, with the scopes that it completed."""

    def note(self, desk, text):
        self.log.append(f"{desk.name}$ {text}")

    def check(self, faults):
        """A history goes on after a fault, so that one common fault does not hide the others."""
        for name, text in faults:
            if name not in self.faults:
                self.faults[name] = text
                self.log.append(f"FAULT {name}: {text}")

    def stop(self, name, text):
        self.check([(name, text)])
        raise Stopped

    def marker(self, desk, scope, replaces=None):
        marker = f"mark{next(self.numbers)}x"
        self.memory.edits[marker] = Edit(scope, replaces)
        desk.change.markers.add(marker)
        self.touch(desk, scope)
        return marker

    def touch(self, desk, scope):
        desk.change.scopes.add(self.memory.scope(scope))
        desk.is_dirty = True

    def git(self, desk, *args, may_fail=False):
        """Git's output, or None if it failed."""
        self.program.tick(self.seed)
        self.note(desk, shlex.join(["git", *args]))
        done = subprocess.run(["git", *args], cwd=desk.root, capture_output=True, text=True)
        if done.returncode:
            self.log[-1] += "  # stops"
            if not may_fail:
                self.stop("stuck", f"git failed: {done.stdout}{done.stderr}")
        return None if done.returncode else done.stdout.strip()

    def run(self, desk, verb, *args, scope=None, must=False):
        """Run a verb. The result also has `new`, the event files that it recorded."""
        self.program.tick(self.seed)
        self.note(desk, shlex.join(["xledger", verb, *args]))
        before = event_files(desk.root)
        result = self.program.run(desk, verb, *args, "--json")
        try:
            code = result.json.get("error", {}).get("code", "fails") if result.code else "ok"
        except json.JSONDecodeError:
            self.stop("crash", f"{verb} exits {result.code}: {result.out}{result.err}")
        self.tally[verb, code] += 1
        if result.code:
            self.log[-1] += f"  # {code}"
            if result.code != 1 and code != "scope-not-found":  # which a name from another checkout can give
                self.stop("crash", f"{verb} exits {result.code}: {result.out}")
            if must:
                self.stop("stuck", f"{verb} refuses: {result.out}")
        added = event_files(desk.root) - before
        result.new = self.memory.learn(desk.root, added, verb, scope, desk)
        desk.is_dirty |= bool(added)
        self.check(checks.one_stream_each(self.memory, result.new))
        brought = added - {*result.new} - self.main.files
        self.check(checks.may_bring(self.memory, desk, brought, lambda: self._held_by_others(desk)))
        return result

    def act(self, desk, verb, name, *args, actor=None):
        """Run a verb on a scope, and say whether it was allowed."""
        before = desk.snapshot()
        result = self.run(desk, verb, name, *args, f"--actor={actor or desk.name}", scope=name)
        if not result.code:
            self.touch(desk, name)
        self.check(checks.follows(self.memory, before, desk.snapshot()))
        return not result.code

    def gates(self, desk, *commands):
        return {each: self.run(desk, *each.split()) for each in commands}

    def _held_by_others(self, desk):
        others = (each for each in (*self.desks, *self.retired) if each.clone == desk.clone and each is not desk)
        return {name for other in others for name in event_files(other.root)}
