"""Write verbs.md from the verbs' own help, and the end of gates.md from the gate table. Run it with `make docs`."""

from pathlib import Path

import click

from xledger.commands.catalog import ALIASES, JOBS
from xledger.commands.cli.main import xledger
from xledger.ledger.lifecycle import GATES

VERBS_PAGE, GATES_PAGE = (Path(__file__).with_name(name) for name in ("verbs.md", "gates.md"))
GENERATED = "<!-- The rest is written by `make docs`. -->\n"

OPENING = """\
# Verbs

Generated from `--help` by `make docs`.

- Every verb takes `--project-root DIR`, `--session-id ID` and `--json`. The root is otherwise `DEFT_PROJECT_ROOT`,
  or is found from any subfolder.
- A verb that takes `--actor` also takes `--offline`, which writes without asking the hub.
- A `SCOPE` is a path (even a stale one), a file name, a stem, a `plan.id`, a short id or whole words of a name.
  A verb that only reads also takes any unique part of a name.
- A `TIME` is ISO 8601, in your own time zone unless it has an offset. A bare date is its first instant. An `AGE` is
  such as `7d` or `12h`.
- Exit 0 means done or nothing to do, 1 refused, 2 bad usage or configuration.
- With `--json`, a failure is `{"error": {"code", "message", "fix"}}` on stdout. Some codes add keys.
- Warnings go to stderr.
"""


def reference() -> str:
    parts = [OPENING]
    for job in JOBS:
        parts += [f"## {job.title()}\n", *map(section, JOBS[job])]
    return "\n".join(parts)


def section(verb: str) -> str:
    command = xledger.get_command(click.Context(xledger), verb)
    own = [param for param in command.params if param.name not in ("project_root", "session_id", "as_json", "offline")]
    bare = click.Command(verb, params=own, help=command.help, epilog=command.epilog, add_help_option=False)
    shown = bare.get_help(click.Context(bare, info_name=f"xledger {verb}", terminal_width=110))
    also = "".join(f"Also called `{alias}`.\n\n" for alias, name in ALIASES.items() if name == verb)
    return f"### {verb}\n\n{also}```text\n{shown}\n```\n"


def gate_table() -> str:
    alike: dict[tuple[str, ...], list[str]] = {}
    for action, gates in GATES.items():
        alike.setdefault(gates, []).append(f"`{action}`")
    rows = (f"| {', '.join(actions)} | {', '.join(gates) or 'none'} |\n" for gates, actions in alike.items())
    return "".join(["\n| Action | Its gates, in order |\n|---|---|\n", *rows])


def pages() -> dict[Path, str]:
    written_by_hand = GATES_PAGE.read_text("utf-8").partition(GENERATED)[0]
    return {VERBS_PAGE: reference(), GATES_PAGE: written_by_hand + GENERATED + gate_table()}


if __name__ == "__main__":
    for path, content in pages().items():
        path.write_text(content, encoding="utf-8", newline="\n")
