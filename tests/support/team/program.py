"""The xledger that the team runs, and the surroundings that make one seed give one history."""

import os
import random
import traceback
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace
from unittest import mock

from tests.support.world import Result, World

NEWER = ("scope:rename", "scope:remove", "scope:reopen", "ledger:shelve", "scope:list --here", "evidence:run")
"""What the model uses and an older release may lack."""

START = datetime(2026, 7, 1, 12, tzinfo=UTC)
_INHERITED = ("PATH", "HOME", "SYSTEMROOT", "TEMP", "TMP", "TMPDIR")
_GIT = {
    "init.defaultBranch": "main",
    "user.name": "Team",
    "user.email": "team@example.invalid",
    "core.editor": "true",
    "core.fsync": "none",
    "core.compression": "0",
    "core.hooksPath": os.devnull,
    "gc.auto": "0",
    "maintenance.auto": "false",
    "protocol.version": "0",
    "pack.threads": "1",
    "fetch.recurseSubmodules": "false",
}


class Program:
    """This tree's xledger, in this process. With a path, the one that is installed there."""

    def __init__(self, folder, path=None):
        self.path, self.now, self.seed = path, START, None
        self.lacks = [each for each in NEWER if not self._offers(World(folder), *each.split())]

    def _offers(self, world, verb, flag=""):
        result = self.run(world, verb, "--help")
        return result.code == 0 and flag in result.out

    def has(self, feature):
        return feature not in self.lacks

    def run(self, world, *args):
        if self.path:
            return world.spawn(*map(str, args), program=[self.path])
        try:
            return world.run(*args)
        except Exception:
            return Result(70, "", traceback.format_exc())

    def tick(self, seed):
        """Called before each command, so that its time and its random ids depend on no earlier command's needs."""
        self.now += timedelta(seconds=1)
        self.seed = f"{seed} {self.now}"
        os.environ["GIT_AUTHOR_DATE"] = os.environ["GIT_COMMITTER_DATE"] = self.now.isoformat()

    def _noise(self, size):
        """The same throughout a command, since how often it is asked for can depend on the files' times."""
        return random.Random(self.seed).randbytes(size)

    @contextmanager
    def isolated(self, start=START):
        """Concurrent events fold in the order of their ids, so a replay needs the same clock and the same noise."""
        self.now = start
        variables = {name: os.environ[name] for name in _INHERITED if name in os.environ}
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": str(len(_GIT))}
        for number, (key, value) in enumerate(_GIT.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        with (
            mock.patch.dict(os.environ, variables, clear=True),
            mock.patch("xledger.commands.adapters.clock.now", lambda: self.now),
            mock.patch("xledger.commands.work.changes.os", SimpleNamespace(path=os.path, urandom=self._noise)),
        ):
            yield
