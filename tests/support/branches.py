"""Working on branches, and merging them as a team does."""

STARTED = ("promote", "activate")


def finish(world, name):
    for number, _ in enumerate(world.plan(name)["items"], 1):
        world.ok("evidence:record", name, f"--item={number}", "--kind=test", "--pointer=p")
    world.ok("scope:complete", name)


def add_criterion(world, name, title):
    world.edit(name, lambda plan: plan["items"].append({"title": title, "status": "pending"}))


def narrate(world, name, key):
    """Add a narrative by hand. It is recorded by the next verb."""
    world.edit(name, lambda plan: plan.setdefault("narratives", {}).update({key: "Text"}))


def names(world, *flags):
    return sorted(each["name"] for each in world.json("scope:list", *flags))


def statuses(world, *flags):
    return {each["name"]: each["status"] for each in world.json("scope:list", *flags)}


def findings(world):
    return [each["kind"] for each in world.json("ledger:audit")["findings"]]


def review_standings(world):
    return {each["standing"] for each in world.json("ledger:log") if each["stream"].startswith("review/")}


def squash(world, branch):
    """Fails if git finds a conflict."""
    world.git("merge", "--squash", branch)
    return world.commit(f"Squash {branch}")


def pull(world, other, how="--no-rebase"):
    """Commit both sides, pull, and let `ledger:rebuild` mend what git could not."""
    for each in (world, other):
        if each.dirty():
            each.commit()
    world.git("pull", how, "--no-edit", other.root, "main", check=False)
    world.ok("ledger:rebuild")
    while (world.root / ".git/rebase-merge").exists():
        world.git("add", "-A")
        world.git("-c", "core.editor=true", "rebase", "--continue", check=False)
        world.ok("ledger:rebuild")
    world.commit()


def guard(world, base):
    """The CI guard's errors for the change since `base`."""
    result = world.run("verify:completed-write-guard", "--base-ref", base, "--json")
    errors = [check for check in result.json["checks"] if check["level"] == "error"]
    assert result.code == bool(errors)
    return errors
