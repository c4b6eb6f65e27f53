"""A project on disk, and ways to run xledger on it."""

import io
import json
import os
import shlex
import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import pytest

from xledger.commands.cli import main
from xledger.ledger.formats.paths import FOLDER_OF

REPOSITORY = Path(__file__).parents[2]
DATA = REPOSITORY.parent / "shared" / "data"
XLEDGER = shutil.which("xledger", path=Path(sys.executable).parent)
HOOK = shutil.which("xledger-hook", path=Path(sys.executable).parent)

ATTACH_TERMINAL = (
    "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY, 0); os.execv(sys.argv[1], sys.argv[1:])"
)

needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the real projects in ../shared/data are absent")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals, terminals or permissions")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def brief(title="A scope", status="proposed", items=(), **plan):
    items = [{"title": item, "status": "pending"} if isinstance(item, str) else item for item in items]
    return {"xBRIEFInfo": {"version": "0.8"}, "plan": {"title": title, "status": status, "items": items, **plan}}


def evidence(kind="test", **changes):
    record = {"kind": kind, "pointer": "tests/a.py", "recorded_at": "2026-01-01T00:00:00Z", "recorded_by": "agent:1"}
    return {"x-directive/evidence": record | changes}


def verdict(*findings, **fields):
    return {"phase": "review", "blocking": len(findings), "blocking_items": list(findings), "unreviewed": [], **fields}


def layout_a(data):
    return json.dumps(data, indent=2, ensure_ascii=False) + "\n"


class World:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir(parents=True, exist_ok=True)

    def run(self, *args):
        """Run a verb in this process."""
        out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="\n", write_through=True) for _ in "12")
        with chdir(self.root), redirect_stdout(out), redirect_stderr(err):
            code = main.run([str(arg) for arg in args])
        return Result(code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())

    def ok(self, *args):
        result = self.run(*args)
        assert result.code == 0, result
        return result

    def json(self, *args):
        return self.ok(*args, "--json").json

    def refused(self, *args, exit_code=1):
        """The error of a verb that must fail, having changed no file."""
        before = self.tree()
        result = self.run(*args, "--json")
        assert result.code == exit_code, result
        assert self.tree() == before
        return result.json["error"]

    def follow(self, fix):
        """Run the command that a fix ends in."""
        return self.ok(*shlex.split(fix.partition("xledger ")[2]))

    def start(self, *args, program=(XLEDGER,), env=None):
        """Run a verb as a real process."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen([*program, *args], cwd=self.root, env=os.environ | (env or {}), **pipes)

    def spawn(self, *args, stdin=b"", **options):
        return finish(self.start(*args, **options), stdin)

    def worktree(self, name, *start):
        self.git("worktree", "add", "-b", name, self.root.with_name(name), *start)
        return World(self.root.with_name(name))

    def clone(self, name, *options):
        self.git("clone", *options, ".", self.root.with_name(name))
        return World(self.root.with_name(name))

    def pull(self, other, check=True):
        return self.git("pull", "--no-rebase", "--no-edit", other.root, "main", check=check)

    def dirty(self):
        return sorted(
            line.split()[-1] for line in self.git("status", "--porcelain", "-uall", "--no-renames").splitlines()
        )

    def event_files(self):
        return sorted(self.root.glob(".xledger/*/*"))

    def git(self, *args, check=True):
        done = subprocess.run(["git", *map(str, args)], cwd=self.root, capture_output=True, text=True)
        assert not (check and done.returncode), done
        return done.stdout.strip()

    def commit(self, message="Work"):
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def put(self, path, content):
        target = self.root / path
        target.parent.mkdir(parents=True, exist_ok=True)
        text = layout_a(content) if isinstance(content, dict | list) else content
        target.write_bytes(text.encode() if isinstance(text, str) else text)
        return target

    def add(self, slug, status="proposed", **plan):
        """Put a brief into the folder of its status, by hand."""
        name = f"2026-01-01-{slug}"
        self.put(f"xbrief/{FOLDER_OF[status]}/{name}.xbrief.json", brief(**{"title": slug, **plan}, status=status))
        return name

    def create(self, title, *items, then=()):
        name = self.json("scope:create", "--title", title, *(f"--item={item}" for item in items))["name"]
        for verb in then:
            self.ok(f"scope:{verb}", name)
        return name

    def file(self, name):
        [path] = self.root.glob(f"?brief/**/{name}.?brief.json")
        return path

    def plan(self, name):
        return json.loads(self.file(name).read_text("utf-8-sig"))["plan"]

    def edit(self, name, change=None, **fields):
        path = self.file(name)
        data = json.loads(path.read_text("utf-8-sig"))
        data["plan"].update(fields)
        if change:
            change(data["plan"])
        self.put(path, data)

    def move(self, name, folder):
        path = self.file(name)
        (path.parent.parent / folder).mkdir(exist_ok=True)
        path.rename(path.parent.parent / folder / path.name)

    def set_policy(self, **fields):
        self.edit("PROJECT-DEFINITION", **{"x-directive/policy": fields})

    def child(self, parent, title, *items):
        return self.json("scope:create", "--title", title, "--parent", parent, *(f"--item={each}" for each in items))[
            "name"
        ]

    def review(self, name, *findings, flags=(), **fields):
        return self.json("review:record", name, "--report", json.dumps(verdict(*findings, **fields)), *flags)

    def status_of(self, name):
        return self.json("scope:show", name)["status"]

    def types(self, name):
        return [event["type"] for event in self.json("scope:show", name)["events"]]

    def states(self):
        return sorted((file["state"], file["name"]) for file in self.json("status")["files"])

    def tree(self, under="."):
        """Every file that a user would commit."""
        top = self.root / under
        paths = (path for path in top.rglob("*") if path.is_file())
        found = {path.relative_to(top).as_posix(): path for path in paths}
        return {
            name: path.read_bytes()
            for name, path in found.items()
            if not name.startswith((".git/", ".deft")) and name != ".git"
        }

    @property
    def database(self):
        from xledger.commands.adapters.locate import locate

        return Path(locate(str(self.root)).database)

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.database, isolation_level=None)) as db:
            return db.execute(statement, values).fetchall()

    def event_count(self):
        """Counting a refusal changes no state, so those events are left out."""
        return self.sql("SELECT count(*) FROM events WHERE type != 'gate.refused'")[0][0]


def finish(process, stdin=b""):
    out, err = process.communicate(stdin, timeout=120)
    return Result(process.returncode, out.decode(errors="replace"), err.decode(errors="replace"))


def until(is_so, seconds=240):
    deadline = time.monotonic() + seconds
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def at_a_terminal(world, *args, typed="mint", after="", env=None):
    """Run a verb on a real pseudo-terminal, which is also its controlling terminal. Type once `after` is shown."""
    import pty

    leader, follower = pty.openpty()
    process = subprocess.Popen(
        [sys.executable, "-c", ATTACH_TERMINAL, XLEDGER, *args],
        cwd=world.root,
        env=os.environ | (env or {}),
        start_new_session=True,
        **dict.fromkeys(("stdin", "stdout", "stderr"), follower),
    )
    os.close(follower)
    shown = b""
    try:
        while after.encode() not in shown and (chunk := os.read(leader, 4096)):
            shown += chunk
        os.write(leader, typed.encode() + b"\n")
        while chunk := os.read(leader, 4096):
            shown += chunk
    except OSError:  # Linux's way of saying that the other side has closed
        pass
    os.close(leader)
    return Result(process.wait(), shown.decode(), "")
