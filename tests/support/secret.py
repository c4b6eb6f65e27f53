"""A secret that was pasted into a brief, and the places where it can still be found."""

SECRET = "token-0123456789abcdef"


def traces(world):
    """The files that hold the secret, but for git's own objects, which are compressed."""
    paths = (path for path in world.root.rglob("*") if path.is_file())
    return [path.name for path in paths if SECRET.encode() in path.read_bytes()]


def leak(world):
    """Returns the scope, and the event that brought the secret."""
    name = world.create("Work", f"It works with {SECRET}", "Two", then=["promote", "activate"])
    world.ok("evidence:record", name, "--item=2", "--kind=test", "--pointer=p")
    return name, world.json("scope:show", name)["events"][0]["id"]


def correct(world, name):
    world.put(world.file(name), world.file(name).read_text().replace(SECRET, "a token"))
    world.ok("ledger:record")
