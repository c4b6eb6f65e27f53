"""Many processes, checkouts, merges and kills, then a full disk. For the long form: `python -m tests.support.soak`.

The seed fixes every choice, but not how the processes interleave.
"""

import argparse
import json
import os
import random
import resource
import shutil
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from multiprocessing.connection import wait
from pathlib import Path

from tests.support.racing import processes
from tests.support.world import World, verdict

ROADMAP = "agents/roadmaps/plan.md"
MOVES = (
    ["promote"] * 3 + ["activate"] * 3 + ["complete"] * 2 + ["block", "unblock", "demote", "cancel", "restore", "undo"]
)


def act(world, chance):
    """One random thing that a user does. Returns the result of a verb."""
    files = sorted(world.root.glob("xbrief/*/*.json"))
    path, mark = chance.choice(files), f"{chance.getrandbits(32):x}"
    name = path.name.partition(".")[0]
    if chance.random() < 0.1:
        with suppress(OSError):
            data = json.loads(path.read_text())
            data["plan"]["narratives"] = data["plan"].get("narratives", {}) | {mark: "by hand"}
            world.put(f".deft/edit-{mark}", data).replace(path)
        return None
    args = chance.choice(
        [
            *([[f"scope:{chance.choice(MOVES)}", name]] * 8),
            *([["evidence:record", name, "--item=1", "--kind=test", f"--pointer={mark}"]] * 2),
            ["scope:create", f"--title=Work {mark}", "--item=It works"],
            ["next", "--claim"],
            ["review:record", name, "--report", json.dumps(verdict(*[mark][: chance.randrange(2)]))],
            ["roadmap:step", ROADMAP, chance.randint(1, 6), chance.choice(["done", "defer", "reopen"]), "--reason=r"],
            ["triage:defer", f"a/b#{chance.randint(1, 5)}", f"--reason={mark}"],
            [chance.choice(["ledger:record", "roadmap:render", "status"])],
        ]
    )
    return world.run(*args, "--json")


def work(root, seed, pipe, environment, room=None):
    os.environ.update(environment)
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    world, chance = World(root), random.Random(seed)
    while True:
        if result := act(world, chance):
            answer = result.json if isinstance(result.json, dict) else {}
            pipe.send((answer.get("event"), answer.get("error", {}).get("code", "ok")))


class Soak:
    def __init__(self, folder, seed, workers):
        self.chance, self.context, self.seeds = random.Random(seed), processes(), count(seed * 10**6)
        main = World(Path(folder, "main"))
        main.git("init", "--initial-branch=main")
        for number in range(12):
            main.add(f"work-{number}", items=["It works"])
        main.put(ROADMAP, "## Phase 1\n" + "".join(f"- [ ] Step {number}\n" for number in range(6)))
        main.ok("init")
        main.commit()
        self.worlds = [
            main,
            *(main.worktree(f"tree{n}") for n in range(3)),
            *(main.clone(f"clone{n}") for n in range(2)),
        ]
        self.homes = [self.worlds[number % len(self.worlds)] for number in range(workers)]
        self.running, self.acknowledged, self.tally = {}, set(), Counter()

    def start(self, number, room=None):
        ours, theirs = self.context.Pipe(duplex=False)
        args = (self.homes[number].root, next(self.seeds), theirs, dict(os.environ), room)
        self.running[number] = (self.context.Process(target=work, args=args, daemon=True), ours)
        self.running[number][0].start()
        theirs.close()

    def hear(self, pipe):
        event, code = pipe.recv()
        self.acknowledged.update(filter(None, [event]))
        self.tally[code] += 1

    def listen(self, answers):
        target = self.tally.total() + answers
        while self.tally.total() < target:
            ready = wait([pipe for _, pipe in self.running.values()], 120)
            assert ready, "the soak has stalled"
            self.hear(self.chance.choice(ready))

    def kill(self, number):
        process, pipe = self.running.pop(number)
        assert process.is_alive(), "a process crashed"
        process.kill()
        process.join()
        with pipe, suppress(EOFError):
            while True:
                self.hear(pipe)

    def merge(self, ours, theirs):
        for world in (ours, theirs):
            world.run("ledger:record")
            world.commit()
        ours.git("pull", "--no-rebase", "--no-edit", theirs.root, "HEAD", check=False)
        ours.ok("ledger:rebuild")
        for conflict in ours.json("ledger:conflicts"):
            ours.ok("ledger:resolve", conflict["name"], "--keep", self.chance.choice(conflict["sides"])["id"])
        ours.commit()

    def run(self, kills):
        everyone, merges = range(len(self.homes)), 0
        for number in everyone:
            self.start(number)
        for round_ in range(1, kills + 1):
            self.listen(self.chance.randint(1, 6))
            time.sleep(self.chance.random() / 50)
            victims = [self.chance.choice(everyone)]
            pair = self.chance.sample(self.worlds, 2) if round_ % 20 == 0 else []
            victims = {*victims, *(number for number in everyone if self.homes[number] in pair)}
            for number in victims:
                self.kill(number)
            if pair:
                self.merge(*pair)
                merges += 1
            for number in victims:
                self.start(number)
        for number in everyone:
            self.kill(number)
        self.fill_the_disk()
        return self.check() | {"kills": kills, "merges": merges, "answers": dict(self.tally)}

    def fill_the_disk(self):
        """No file may grow past a limit, which to a writer is a disk that is full."""
        for room in (1 << 17, 1 << 15, 512):
            self.start(0, room)
            self.listen(25)
            self.kill(0)
        assert self.tally["store-io"]

    def check(self):
        main, *others = self.worlds
        for world in others:
            self.merge(main, world)
        assert self.acknowledged <= {event for (event,) in main.sql("SELECT id FROM events")}
        for world in self.worlds:
            world.ok("ledger:verify")
            world.ok("ledger:rebuild")
            world.ok("ledger:rebuild", "--check")
            before = world.tree(), world.event_count()
            world.ok("ledger:rebuild")
            assert (world.tree(), world.event_count()) == before
        return {"acknowledged": len(self.acknowledged), "events": main.event_count()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for flag, default in (("--seed", 1), ("--workers", 16), ("--kills", 500)):
        parser.add_argument(flag, type=int, default=default)
    options = parser.parse_args()
    for role in ("AUTHOR", "COMMITTER"):
        os.environ |= {f"GIT_{role}_NAME": "Soak", f"GIT_{role}_EMAIL": "soak@example.invalid"}
    scratch = tempfile.mkdtemp(prefix="xledger-soak-")
    print(f"Soaking in {scratch}, which a failure leaves in place.", flush=True)
    print(Soak(scratch, options.seed, options.workers).run(options.kills))
    shutil.rmtree(scratch)
