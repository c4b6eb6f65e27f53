import os
from functools import partial
from textwrap import indent
from typing import TYPE_CHECKING

import click

from xledger.commands.adapters.caller import Caller
from xledger.commands.cli.options import (
    SECONDS,
    TEXT,
    key_option,
    person_option,
    reason_option,
    scope_argument,
)
from xledger.commands.cli.output import Reply
from xledger.commands.cli.verb import verb
from xledger.commands.services.scopes import evidence
from xledger.ledger.scope import evidence_gate

if TYPE_CHECKING:
    from xledger.ledger.review.events import CommandRan

_KIND = click.Choice(evidence_gate.KINDS, case_sensitive=False)
_ITEM = partial(
    click.option,
    "--item",
    "items",
    type=TEXT,
    multiple=True,
    metavar="ID",
    help="A criterion's id, or its position: 2.1. Repeatable.",
)
item_option = _ITEM(required=True)


@verb("evidence:run", "rate-limit --item 1 -- git diff --check", takes_token=True)
@scope_argument
@click.argument("words", nargs=-1, metavar="[-- COMMAND]")
@_ITEM()
@click.option("--command", "line", type=TEXT, metavar="LINE", help="The command as one line, for a shell.")
@click.option("--kind", type=_KIND, help="The kind of evidence (default test).")
@click.option("--junit", type=TEXT, metavar="FILE", help="The JUnit report that it writes: a file, folder or pattern.")
@click.option("--test", "tests", type=TEXT, multiple=True, metavar="NAME", help="A test that must pass. Repeatable.")
@click.option("--fails-before", is_flag=True, help="It must also fail on the merge base, given this branch's tests.")
@click.option("--test-file", "files", multiple=True, metavar="FILE", help="Another file of those tests. Repeatable.")
@click.option("--timeout", type=SECONDS, metavar="SECONDS", help="The time limit for each command (default 600).")
def run(
    caller: Caller,
    scope: str,
    words: tuple[str, ...],
    items: tuple[str, ...],
    line: str | None,
    kind: str | None,
    junit: str | None,
    tests: tuple[str, ...],
    fails_before: bool,
    files: tuple[str, ...],
    timeout: float | None,
) -> Reply:
    """Run a command, and record what was seen as evidence. A failure is recorded too, and exits 1.

    With no COMMAND, each criterion's planned check is run, or else the command that was last run for it.
    The evidence goes stale when the work or the criterion changes.
    """
    from xledger.commands.services.proof import run as running
    from xledger.ledger.proof.jobs import Job

    if words and line:
        raise click.UsageError("Give the command after --, or with --command, but not both.")
    if len(words) == 1 and not os.path.exists(words[0]) and any(mark in words[0] for mark in " |;&<>$"):
        line = words[0]
    asked = Job(line or words, "" if caller.given_root else os.getcwd(), junit, tests, fails_before, files)
    result = running.run(caller, scope, items, asked, kind=kind, timeout=timeout)
    lines = [line for ran in result.runs for line in _run_lines(ran, result.items_of(ran))]
    if not asked.command and any(each.fault and (each.junit or each.before) for each in result.runs):
        lines.append("The flags of the last run are kept. To drop them, give --item and the command again.")
    lines.append(_left(result.unmet) if result.ok else f"The failure is on record. The whole output is in {result.log}")
    return Reply(result.as_json(), "\n".join(lines), 0 if result.ok else 1)


@verb("evidence:record", "rate-limit --item 1 --kind test --pointer tests/test_login.py", takes_token=True)
@scope_argument
@item_option
@click.option("--kind", type=_KIND, required=True, help="The kind of evidence.")
@click.option("--pointer", type=TEXT, required=True, help="Where it can be seen: a path, a URL, a commit.")
@reason_option
def record(caller: Caller, scope: str, items: tuple[str, ...], kind: str, pointer: str, reason: str | None) -> Reply:
    """State the evidence that meets a criterion. Nothing checks it, so prefer evidence:run for a test."""
    return _reply(evidence.record(caller, scope, [*items], kind, pointer, reason), f"{kind} evidence")


@verb(
    "evidence:waive", 'rate-limit --item 2 --disposition deferred --reason "No staging yet" --confirm', takes_actor=True
)
@scope_argument
@item_option
@click.option(
    "--disposition",
    type=click.Choice(evidence_gate.DISPOSITIONS, case_sensitive=False),
    required=True,
    help="What becomes of the criterion.",
)
@click.option("--reason", type=TEXT, required=True, help="Why it may go unmet.")
@click.option("--resume-when", help="What would bring it back.")
@click.option("--deferred-to", help="Where it is tracked now.")
@key_option
@person_option
def waive(
    caller: Caller,
    scope: str,
    items: tuple[str, ...],
    disposition: str,
    reason: str,
    **details: str | None,
) -> Reply:
    """Let a criterion go unmet. This needs a person at a terminal."""
    return _reply(evidence.waive(caller, scope, items, disposition, reason, **details), f"'{disposition}'")


def _reply(recorded: evidence.Recorded, record: str) -> Reply:
    criteria = f"{_items(recorded.items)} of {recorded.change.scope.name}"
    done = f"Recorded {record} for {criteria}." if recorded.change.events else f"No-op: {criteria} has this {record}."
    return Reply(recorded.as_json(), f"{done} {_left(recorded.unmet)}")


def _run_lines(ran: "CommandRan", items: list[str]) -> list[str]:
    if not ran.passed:
        return [
            f"FAIL {_items(items)}: {ran.line}",
            *filter(None, [indent(ran.output_tail, "  | ")]),
            f"  {ran.failure}",
        ]
    seen = [f"  {name} passed" for name, _ in ran.tests] + ["  It failed before this work."] * bool(ran.before)
    return [f"pass {_items(items)}: {ran.line} ({ran.duration_seconds:.1f} s)", *seen]


def _items(labels: list[str]) -> str:
    return f"{'item' if len(labels) == 1 else 'items'} {', '.join(labels)}"


def _left(unmet: list[str]) -> str:
    return f"Still unmet: {', '.join(unmet)}." if unmet else "Every criterion is met."
