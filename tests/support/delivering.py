"""Steps that take a story to a pull request, and an epic for a swarm."""

import json
import shlex
import sys
from pathlib import Path

from tests.support.world import REPOSITORY

PULL = 418
"""The number that the stand-in gives to the first pull request."""


def _beside(world):
    """A folder outside the repository."""
    return Path(world.git("rev-parse", "--show-toplevel")).parent


def story(world, title="Rate-limit", *, review=True, **plan):
    """A story that is built, proven, reviewed and completed on a branch of its own, and committed."""
    world.git("switch", "--create", title.lower().replace(" ", "-"), "main")
    name = world.create(title, "It works")
    if plan:
        world.edit(name, **plan)
    for verb in ("promote", "activate"):
        world.ok(f"scope:{verb}", name)
    world.put(f"{name[11:]}.txt", "Built\n")
    world.ok("evidence:run", name, "--item=1", "--", "test", "-f", f"{name[11:]}.txt")
    if review:
        world.review(name, flags=["--actor=reviewer"])
    world.ok("scope:complete", name)
    world.commit(title)
    return name


def epic(world, needs, files=lambda name: f"{name}.txt"):
    """The epic Checkout, pushed. `needs` gives each story's dependencies. Its check passes once it is built."""
    lines = ["# Checkout", "", "Tags: shop"]
    for name, others in needs.items():
        lines += ["", f"## {name}", "", f"Files: {files(name)}", *[f"Depends on: {', '.join(others)}"] * bool(others)]
        lines += ["", f"- [ ] The {name} works", f"  Check: test -f {name}.txt"]
    plan = _beside(world) / "checkout.md"
    plan.write_text("\n".join(lines) + "\n")
    world.ok("scope:create", "--from", plan)
    world.commit("Plan the checkout")
    world.git("push", "origin", "main")


def workers(world, **script):
    """The flags that have `swarm_worker.py` do every phase. `script` gives each story's mishaps."""
    folder = _beside(world) / "workers"
    folder.mkdir(exist_ok=True)
    (folder / "script.json").write_text(json.dumps(script))
    line = shlex.join([sys.executable, "-S", str(REPOSITORY / "tests/support/swarm_worker.py"), str(folder)])
    return [f"--{phase}={line}" for phase in ("build", "review", "fix")]


def calls(world):
    """What the workers did, in order: the story, the phase and the mishap."""
    log = _beside(world) / "workers" / "calls"
    return [tuple(line.split()) for line in log.read_text().splitlines()] if log.exists() else []
