"""Each reader, on seeded mutations of good input: no traceback, and no hang."""

import json
import random
from contextlib import chdir

import pytest

from tests.support.world import brief, evidence
from xledger.commands.hook.main import answer
from xledger.ledger.digest import digest
from xledger.ledger.formats.roadmap import parse
from xledger.ledger.store import event_files

ODD = [
    None,
    True,
    -1,
    10**30,
    1.5,
    "",
    "\ud800",
    "../x",
    "a" * 300,
    "\x00",
    "9999-12-31T23:59:59-23:00",
    [],
    [[]],
    [None],
    {},
    {"a": {}},
]
SCRAPS = [
    b"\xff",
    b"\0",
    b"\r",
    b"\n",
    b'"',
    b"{",
    b"```",
    b"<!--",
    b"-->",
    b"\n- [~] ",
    b"\n## Phase 1",
    b"\n> ",
    b"\n---\n",
    b"\t",
]
ROUNDS = 60


def mangled(content, chance):
    for _ in range(chance.randint(1, 4)):
        at = chance.randrange(len(content) + 1)
        content = content[:at] + chance.choice(SCRAPS) + content[at + chance.choice([0, 1, 20]) :]
    return content


def odd(value, chance):
    """The value with one part replaced."""
    if not (isinstance(value, dict | list) and value) or chance.random() < 0.1:
        return chance.choice(ODD)
    changed, key = value.copy(), chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed[key] = odd(value[key], chance)
    return changed


def mutations(value, seed):
    chance = random.Random(seed)
    for number in range(ROUNDS):
        content = json.dumps(odd(odd(value, chance), chance)).encode()
        yield content if number % 5 else mangled(content, chance)


def test_briefs(world):
    plan = {
        "id": "p",
        "references": [{"type": "x-xbrief/github-issue", "uri": "https://github.com/a/b/issues/1"}],
        "metadata": {"rank": 1, "dependencies": [], "swarm": {"file_scope": ["a"]}},
        "acceptance": {"commands": [], "clauses": []},
        "narratives": {"Test": "- It works"},
        "updated": "2026-01-01T00:00:00Z",
    }
    good = brief("A", "pending", [{"id": "a", "title": "One", "items": [], **evidence()}], **plan)
    for number, content in enumerate(mutations(good, 1)):
        path = world.put(f"xbrief/pending/2026-01-01-n{number}.xbrief.json", content)
        for verb in ("next", "scope:activate", "scope:show", "scope:complete"):
            assert world.run(verb, path).code in (0, 1)
    for verb in (
        "xbrief:validate",
        "roadmap:render",
        "project:render",
        "ledger:audit",
        "migrate:xbrief",
        "ledger:rebuild",
    ):
        assert world.run(verb).code in (0, 1)
    world.ok("ledger:verify")


def test_roadmaps(world):
    good = (
        b"---\nstatus: ready\n---\n# T\n## Phase 1: A\n- [x] One <!-- verified: x -->\n- [~] Two "
        b"<!-- blocked-by: b -->\n  more\n## Blockers\n### blocker: b\n- **Status:** open\n- **Owner:** agent\n"
    )
    chance = random.Random(2)
    for number in range(ROUNDS // 2):
        path = world.put(f"agents/roadmaps/r{number}.md", mangled(good, chance))
        for args in (
            ["roadmap:step", path, "1", "defer", "--reason=r"],
            ["roadmap:outcome", path, "complete"],
            ["roadmap:archive", "--only", path],
        ):
            assert world.run(*args).code in (0, 1, 2)
    world.ok("ledger:verify")


@pytest.mark.parametrize("scrap", ["<!--", "`", "> ", " ", "- ", "[", "- [ ] a\n", "<!-- a: ", "**", "\n", "-> "])
def test_a_roadmap_of_one_thing_over_and_over(scrap):
    assert parse(f"## Phase 1\n- [ ] a {scrap * (100_000 // len(scrap))}").steps[0].checks == []


def test_event_files(repo):
    name = repo.create("Work", "It works", then=["promote", "activate"])
    repo.review(name, "A", deferred=1)
    repo.put("agents/roadmaps/a.md", "## Phase 1\n- [ ] One\n")
    repo.ok("roadmap:step", "a", "1", "done")
    repo.ok("triage:defer", "a/b#1")
    chance, lines = (
        random.Random(3),
        [json.loads(line) for path in repo.event_files() for line in path.read_bytes().splitlines()],
    )
    for number in range(ROUNDS * 3):
        line = chance.choice(lines)
        data = json.dumps(odd(line["data"], chance) if number % 2 else line["data"]).encode()
        fields = line["envelope"] | {"payload": digest(data), "command": f"c{number}"}
        envelope = json.dumps(fields if number % 2 else odd(fields, chance)).encode()
        content = b'{"id":"%b","envelope":%b,"data":%b}\n' % (digest(envelope).encode(), envelope, data)
        repo.put(
            event_files.path_of(event_files.name_of([digest(envelope)])),
            content if number % 7 else mangled(content, chance),
        )
    for args in (
        ["status"],
        ["next"],
        ["ledger:log"],
        ["ledger:audit"],
        ["scope:history", name],
        ["ledger:rebuild"],
        ["ledger:verify"],
    ):
        assert repo.run(*args).code in (0, 1, 2)


def test_hook_input(world):
    for seed, tool in enumerate(
        [("Write", {"file_path": "a.py"}), ("Bash", {"command": "git push; rm a"}), ("Task", {"cwd": "."})]
    ):
        good = {
            "cwd": str(world.root),
            "session_id": "s",
            "hook_event_name": "PreToolUse",
            "tool_name": tool[0],
            "tool_input": tool[1],
        }
        for content in mutations(good, seed):
            with chdir(world.root):
                assert "hook-failed" not in answer("claude", "tool.before", content), content
