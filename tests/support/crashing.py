"""Killing a command at each point where it writes."""

import os
import shutil
import signal
from itertools import count

from tests.support import doomed
from tests.support.racing import processes
from tests.support.world import World


def crashes(template, *args, every=1):
    """A copy of the project for each point at which the command can die."""
    context = processes()
    for point in count(1, every):
        world = World(shutil.copytree(template.root, template.root.with_name(f"crash{point}")))
        process = context.Process(target=doomed.run, args=(world.root, point, args, dict(os.environ)))
        process.start()
        process.join()
        if process.exitcode == 0:
            assert point > 3
            return
        assert process.exitcode == -signal.SIGKILL
        yield world


def assert_whole(world):
    assert world.states() == []
    assert list(world.root.rglob("*.tmp")) == []
    world.ok("ledger:verify")
