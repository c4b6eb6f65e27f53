"""A project in which one verb's `--help` example and its other scenarios are run."""

import json
import shlex
import shutil
import subprocess
from dataclasses import asdict

from tests.support.github import REPO, issue
from tests.support.world import World
from xledger.ledger import lifecycle

PREPARATIONS = {}
"""For each verb: the fixture that its project starts from, and the function that prepares and runs its scenarios."""

RATE_LIMIT = "2026-07-01-rate-limit"
_STEPS_TO = {
    "proposed": [],
    "pending": ["promote"],
    "running": ["promote", "activate"],
    "blocked": ["promote", "activate", "block"],
    "cancelled": ["cancel"],
}


def prepares(*verbs, fixture="world"):
    def register(function):
        assert PREPARATIONS.keys().isdisjoint(verbs)
        PREPARATIONS.update(dict.fromkeys(verbs, (fixture, function)))
        return function

    return register


class Stage(World):
    def __init__(self, root, verb, clock, github, patch):
        super().__init__(root)
        self.verb, self.clock, self.github, self.patch = verb, clock, github, patch
        self.record = {"scenarios": {}, "asked": []}

    def run(self, *args):
        self.clock.advance(seconds=1)  # events of one instant would be ordered by their ids, which are random
        asked = self.record["asked"] if args[0] == self.verb else []

        def noting(name, ask):
            return lambda action, *rest: asked.append([name, action.partition(" ")[0]]) or ask(action, *rest)

        with self.patch.context() as patch:
            for name in ("require_caller", "require_state"):
                patch.setattr(lifecycle, name, noting(name, getattr(lifecycle, name)))
            return super().run(*args)

    def do(self, *lines):
        """Run commands that only prepare. Returns the JSON of the last."""
        return [self.json(*shlex.split(line)) for line in lines][-1]

    def see(self, scenario, arguments="", *more):
        """Run the verb and keep its answer. A refusal is named for its code."""
        return self.keep(scenario, self.run(self.verb, *shlex.split(arguments), *more, "--json"))

    def keep(self, scenario, result):
        assert scenario not in self.record["scenarios"]
        assert result.out.startswith(("{", "[")), f"{self.verb} ({scenario}) printed no JSON: {result}"
        self.record["scenarios"][scenario] = {"exit_code": result.code, "json": result.json}
        return result.json

    def example_words(self, unknown=None):
        """The example in `--help`. `unknown` replaces the words that stand for an id or a token."""
        shown = self.ok(self.verb, "--help").out.partition("Example:")[2]
        program, verb, *words = shlex.split(shown)
        assert (program, verb) == ("xledger", self.verb)
        assert set(unknown or ()) <= set(words), f"The example no longer has the placeholder {unknown}"
        return [verb, *((unknown or {}).get(word, word) for word in words)]

    def example(self, unknown=None, *, shows=None, undo=None):
        """Run the example as printed, put the project back, and run it with `--json`.

        `shows` is the key of its JSON that is empty, zero or false if the example found nothing to do.
        `undo` puts back what it changed outside the project.
        """
        words = self.example_words(unknown)
        before = shutil.copytree(self.root, self.root.with_name("before"), symlinks=True)
        self.keep_example(words, self.run(*words), shows)
        shutil.rmtree(self.root)
        before.rename(self.root)
        if undo:
            undo()
        return self.keep("example", self.run(words[0], "--json", *words[1:]))

    def keep_example(self, words, result, shows=None):
        self.record["example"] = {"words": words, "shows": shows, **asdict(result)}

    def scope(self, status="proposed", title="Rate-limit", items=("Five failures lock the account",), **plan):
        """A scope that verbs took to its status."""
        name = self.create(title, *items)
        if plan:
            self.edit(name, **plan)
            self.ok("ledger:record")
        for step in _STEPS_TO[status]:
            self.ok(f"scope:{step}", name)
        return name

    def finish(self, name, *flags):
        self.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=tests/test_login.py", *flags)
        self.ok("scope:complete", name, *flags)

    def judge_not_ready(self):
        self.ok("readiness:record", RATE_LIMIT, "--report", json.dumps({"verdict": "NOT-READY", "gaps": ["No API"]}))

    def cache(self, *issues):
        """Put issues on the stand-in for GitHub and into the cache. The examples are about number 412."""
        issues = issues or [issue(412, body="- [ ] It works", labels=["stale"])]
        self.github.issues |= {each["number"]: each for each in issues}
        listing = self.root.with_name("issues.json")
        listing.write_text(json.dumps(issues))
        self.ok("cache:fetch-all", "--repo", REPO, "--from-file", listing)

    def ssh_key(self):
        """Ann's key at its usual place under HOME, and a file that allows it."""
        key = self.root.with_name("home") / ".ssh/id_ed25519"
        key.parent.mkdir()
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
        self.put("allowed_signers", f"ann {key.with_suffix('.pub').read_text()}")
        return key

    def conflict(self, status="proposed", title="Rate-limit"):
        """Two clones give one scope different titles, and are merged."""
        name = self.scope(status, title)
        self.commit()
        clone = self.clone("clone")
        for each in (self, clone):
            each.edit(name, title=f"{title} in {each.root.name}")
            each.ok("ledger:record")
            each.commit()
        self.pull(clone, check=False)
        self.ok("ledger:rebuild")
        self.commit()

    def lose_an_ancestor(self, name):
        """A new clone, in which the scope's latest event has come without the one before it."""
        self.commit()
        self.edit(name, title="Earlier")
        self.ok("ledger:record")
        [earlier] = (path for path in self.dirty() if path.startswith(".xledger/"))
        self.edit(name, title="Later")
        self.ok("ledger:record")
        (self.root / earlier).unlink()
        self.commit()
        return self.clone("partial")

    def plant_a_damaged_event_file(self):
        return self.put(f".xledger/00/{'0' * 32}.jsonl", "Damaged\n")

    def untidy(self):
        """One brief that is new, and one that cannot be read."""
        self.add("by-hand")
        self.put("xbrief/proposed/2026-01-01-broken.xbrief.json", "{")


def from_issue(number=412):
    """The fields of a plan that comes from an issue."""
    return {"references": [{"uri": issue(number)["html_url"], "type": "x-xbrief/github-issue"}]}
