"""Building a large project through the product's own unit of work."""

import json
import os
import subprocess
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path
from types import SimpleNamespace

from xledger.commands.adapters.caller import caller_at
from xledger.commands.cli import main
from xledger.commands.work.local import local_events
from xledger.commands.work.tracked.briefs import Briefs
from xledger.commands.work.write import write, write_local
from xledger.ledger.formats.paths import PROJECT_DEFINITION
from xledger.ledger.ritual.gate import QUICK_STEPS
from xledger.ledger.scope import creation, edits, evidence, transitions
from xledger.ledger.scope.item_edits import NewItem
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Author, Payload
from xledger.ledger.times import exact

SESSION = "benchmark"
SPAN = timedelta(days=365)
FIRST_OPEN = 0.6
"""The share of scopes that are completed. The rest are active, pending and proposed, as 1 to 1 to 2."""


def name_of(number: int) -> str:
    return f"2026-01-01-scope-{number:06d}"


def run(root: Path, *args: str) -> None:
    with redirect_stdout(said := StringIO()), redirect_stderr(said):
        assert main.run([*args, "--project-root", str(root)]) == 0, said.getvalue()


def hook_call(root: Path, command: str | None = None) -> bytes:
    """What a host sends before a write that the hook allows, or before this shell command."""
    call = {"cwd": str(root), "session_id": SESSION, "tool_name": "Write", "tool_input": {"file_path": "src/a.py"}}
    call |= {"tool_name": "Bash", "tool_input": {"command": command}} if command else {}
    return json.dumps(call).encode()


def build(root: Path, scopes: int) -> None:
    """A git project with ten events to a scope, spread over the last year, a rendered registry and a ready session.

    A session start was recorded in the last week for every tenth scope, up to 1,000.
    """
    root.mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", root], check=True)
    run(root, "init")
    caller = caller_at(str(root), print)
    for start in range(0, scopes, 500):
        with write(caller, "ledger:record") as work:
            briefs = work.briefs
            for number in range(start, min(start + 500, scopes)):
                _live(briefs, number, number / scopes, _needs(number, scopes))
    with write(caller, "ledger:record") as work:
        briefs = work.briefs
        definition = briefs.load(PROJECT_DEFINITION)
        brief = definition.brief.draft()
        brief.plan["x-directive/policy"] = {"wipCap": scopes, "triageRankingLabels": ["security"]}
        briefs.apply(PROJECT_DEFINITION, [edits.edit(definition.place, "", brief)])
    run(root, "project:render")
    for number in range(min(scopes // 10, 1000)):
        with write_local(caller, "lifecycle:event") as work:
            steps = [{"name": name, "duration_ms": number % 50} for name in QUICK_STEPS]
            local_events.emit(
                work, "session:start", {"ceremony_tier": "cold", "duration_ms": number % 200, "steps": steps}
            )
    run(root, "session:ready")


def _needs(number: int, scopes: int) -> list[int]:
    """Two each, but for those that the transitions take. The first nine in ten pending scopes wait for active work."""
    done = int(scopes * FIRST_OPEN)
    waits = 0.7 <= number / scopes < 0.79
    return [number * 7 % done, done + 1 if waits else (number * 7 + 1) % done] if number < scopes - 60 else []


def cache_issues(root: Path, count: int) -> None:
    labels = ["bug", "security", "docs", "stale"]
    issues = [
        {"number": n, "title": f"Issue {n}", "body": "Words. " * 300, "labels": labels[n % 5 :], "url": f"a/b#{n}"}
        for n in range(1, count + 1)
    ]
    (path := root.with_name("issues.json")).write_text(json.dumps(issues))
    run(root, "cache:fetch-all", "--from-file", str(path))
    run(root, "triage:bulk-defer", "--label=bug")


def _live(briefs: Briefs, number: int, age: float, needs: list[int]) -> None:
    name, work = name_of(number), briefs.work
    stream, at = work.stream(name), datetime.now(UTC) - SPAN * (1 - (number * 0.618) % 1) - timedelta(days=1)
    for minutes, step in enumerate(steps_of(number, age, exact(at), needs)):
        if minutes % 2 == 0:
            work.author = Author(exact(at + timedelta(minutes=minutes)), "agent:1", None, os.urandom(16).hex())
        briefs.apply(name, step(stream.state))


def steps_of(number: int, age: float, at: str, needs: list[int] = ()) -> list[Callable[[Scope], list[Payload]]]:
    """The rules that one scope goes through, which make ten events."""
    promote, activate, complete = transitions.promote, transitions.activate, transitions.complete
    met = [lambda scope, item=item: evidence.record(scope, item, "test", f"tests/test_{number}.py") for item in "123"]
    retried = [lambda scope, run=run: evidence.record(scope, "1", "test", f"ci/run/{run}") for run in range(9)]
    if age < FIRST_OPEN:
        steps = [promote, activate, transitions.block, transitions.unblock, *met, complete]
    elif age < 0.7:
        steps = [promote, activate, *retried[:6]]
    else:
        steps = [promote, *retried[:7]] if age < 0.8 else retried
    title = f"Keep subsystem {number} within its latency budget"
    items = [f"Case {case} of subsystem {number} is covered by a regression test" for case in "ABC"]
    others = [SimpleNamespace(name=name_of(each)) for each in needs]
    return [
        lambda _: [
            creation.create("xbrief", at, {"title": title}, [*map(NewItem, items)], None, [e.name for e in others])
        ],
        *steps,
    ]


def git(root: Path, *args: object) -> None:
    settings = ["user.name=Benchmark", "user.email=benchmark@example.invalid", "commit.gpgSign=false", "gc.auto=0"]
    flags = [word for each in settings for word in ("-c", each)]
    subprocess.run(["git", *flags, *map(str, args)], cwd=root, check=True, capture_output=True)


def commit_all(root: Path) -> None:
    git(root, "add", "-A")
    git(root, "commit", "--allow-empty", "-m", "Work")
