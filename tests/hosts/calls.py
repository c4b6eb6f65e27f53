"""Calls to the hook, as each host makes them."""

import json
import re

from xledger.commands.hook.main import answer
from xledger.ledger.lease.owners import host_owner


class Session:
    """One session of a host, whose hook runs in this process."""

    def __init__(self, world, raw="a", host="claude", **fields):
        self.world, self.host, self.raw, self.id = world, host, raw, host_owner(host, raw)
        self.fields = {"session_id": raw, "cwd": str(world.root), **fields}

    def send(self, event, **fields):
        return answer(self.host, None, json.dumps({"hook_event_name": event, **self.fields, **fields}).encode())

    def start(self, source="startup"):
        self.send("SessionStart", source=source)
        return self

    def end(self, reason="other"):
        self.send("SessionEnd", reason=reason)

    def reply(self, tool, **given):
        return self.send("PreToolUse", tool_name=tool, tool_input=given)

    def ask(self, tool, **given):
        """The code of the denial, or None."""
        reply = self.reply(tool, **given)
        return re.findall(r"\[([a-z-]+)\]", reply)[-1] if '"deny"' in reply else None

    def write(self, path="src/a.py"):
        return self.ask("Write", file_path=str(path))

    def shell(self, line):
        return self.ask("Bash", command=line)

    def ok(self, *args):
        return self.world.ok(*args, f"--session-id={self.id}")
