"""A story on a branch, with a test that fails until the work is done."""

import json

from tests.support.world import World, verdict

TEST = ("grep", "-q", "locks", "app.txt")
LINE = " ".join(TEST)
CHECK = "x-xledger/check"


class Story(World):
    """Main has the accepted story. The agent `bot` has started it on the branch `work`, and has not built it."""

    def __init__(self, repo, *, strict=False, items=("It locks",), start=True, **plan):
        super().__init__(repo.root)
        self.said = ""
        self.put("app.txt", "opens\n")
        self.name = self.add("lock", items=list(items), **plan)
        self.ok("scope:promote", self.name, "--actor=lead")
        if strict:
            self.ok("policy:preset", "strict")
        self.commit("Plan")
        self.git("switch", "-c", "work")
        if start:
            self.ok("scope:activate", self.name, "--actor=bot")

    def attempt(self, verb, *args, actor="bot"):
        """Run a verb on the story, whether or not it is refused."""
        result = self.run(verb, self.name, f"--actor={actor}", *args)
        self.said += result.out + result.err
        return result

    def build(self):
        self.put("app.txt", "opens\nlocks\n")

    def prove(self, *command, item="1", flags=()):
        return self.attempt("evidence:run", f"--item={item}", *flags, "--", *(command or TEST))

    def state(self, item="1", kind="test", pointer="tests/test_lock.py", actor="bot"):
        return self.attempt("evidence:record", f"--item={item}", f"--kind={kind}", f"--pointer={pointer}", actor=actor)

    def reviewed(self, *findings, actor="rev", flags=()):
        return self.attempt("review:record", "--report", json.dumps(verdict(*findings)), *flags, actor=actor)

    def finish(self):
        self.reviewed()
        return self.attempt("scope:complete")

    def do_it_all(self):
        self.build()
        assert self.prove().code == 0, self.said
        assert self.finish().code == 0, self.said
        self.commit()

    def change_item(self, **fields):
        self.edit(self.name, lambda plan: plan["items"][0].update(fields))

    def item(self):
        return self.json("scope:show", self.name)["items"][0]

    def proof(self):
        return self.json("scope:proof", self.name)

    def findings(self):
        return self.json("ledger:audit")["findings"]

    def faults(self, *flags, level="error"):
        """What `check` finds at that level."""
        result = self.run("check", "--json", *flags)
        found = result.json["checks"]
        assert result.code == any(each["level"] == "error" for each in found), result
        return [each["message"] for each in found if each["level"] == level]

    def on_main(self, path, content):
        """Someone else lands a change meanwhile."""
        self.commit()
        self.git("switch", "main")
        self.put(path, content)
        self.commit("Other work")
        self.git("switch", "work")

    def squash(self):
        self.commit()
        self.git("switch", "main")
        self.git("merge", "--squash", "work")
        return self.commit("Lock")
