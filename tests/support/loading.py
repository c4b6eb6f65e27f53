"""Which modules a command imports."""

import sys

HEAVY = {"alembic", "pydantic", "rich", "sqlalchemy", "pathlib", "subprocess", "tempfile", "shutil", "difflib"}


def imports(world, *args, entry="main", stdin=b""):
    """The modules that a command loads beyond those of a bare interpreter."""
    script = (
        f"import sys; before = set(sys.modules); from xledger.__main__ import {entry}\n"
        f"try: {entry}()\n"
        "finally: print(*set(sys.modules) - before, file=sys.stderr)"
    )
    result = world.spawn(*args, program=(sys.executable, "-c", script), stdin=stdin)
    assert result.code == 0, result
    return set(result.err.split())
