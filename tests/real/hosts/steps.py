"""Steps that the scripts share. Use each with `yield from`."""

import re

from tests.hosts.calls import Session

PROOF = "grep -q locked src/door.py"


def run(host, command):
    """A shell command that must succeed. Returns what the host showed of it."""
    shown = yield host.shell(f"{command}; echo exit=$?")
    assert "exit=0" in shown, shown
    return shown


def write(host, path, text="locked = True\n"):
    """A write by the host's own tool, which must be allowed."""
    shown = yield host.write(path, text)
    assert path.is_file(), shown
    assert path.read_text() == text, shown


def denied(call):
    """The code with which the hook denies the call."""
    shown = yield call
    found = re.search(r"xledger denied this.*? \[([a-z-]+)\]", shown, re.DOTALL)
    assert found, shown
    return found[1]


def start_work(host):
    yield from run(host, "xledger session:ready && xledger scope:activate door")


def sessions_on(project, *types):
    """The sessions that recorded events of these types."""
    return {each["session"] for each in project.json("ledger:log", "--limit=1000") if each["type"] in types}


def tokens_used(project):
    """They are counted as a session ends. A host may write its last reply later, which the next start makes up for."""
    assert project.json("value:show")["tokens"]["output"] > 0
    Session(project, "next", "cursor").start()
    return project.json("value:show")["tokens"]
