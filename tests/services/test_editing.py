"""`scope:edit`, with flags and in an editor."""

import json
import shlex
import sys

import pytest

from tests.support.world import at_a_terminal, posix_only
from xledger.ledger.scope.criteria import CHECK

FLAGS = (
    *("--description=Why", "--priority=P1", "--rank=3", "--tag=api", "--assignee=ann", "--due=2026-08-01T12:00Z"),
    *("--file-scope=src/**", "--file-scope=tests/**", "--acceptance-command=make test"),
)


def order(world, *flags):
    return "".join(each["title"] for each in world.json("scope:list", *flags))


def items(world, name):
    return [(each["title"], each.get(CHECK)) for each in world.plan(name)["items"]]


def editor(script):
    """A command that does this to `text`, which is the file's."""
    program = f"import sys; text = open(sys.argv[1], encoding='utf-8').read(); {script}"
    return shlex.join([sys.executable, "-c", program + "; open(sys.argv[1], 'w', encoding='utf-8').write(text)"])


def test_edit_and_create_set_the_same_fields_and_the_briefs_conform(world):
    parent, edited = world.create("Epic"), world.create("Old")
    created = world.json("scope:create", "--title=New", f"--parent={parent}", *FLAGS)["name"]
    world.ok("scope:edit", edited, "--title=New", f"--parent={parent}", *FLAGS)
    wanted = {"title": "New", "description": "Why", "priority": "high", "rank": 3, "tags": ["api"], "assignee": "ann"}
    wanted |= {"due": "2026-08-01T12:00:00.000000Z", "file_scope": ["src/**", "tests/**"], "commands": ["make test"]}
    for name in (created, edited):
        shown = world.json("scope:show", name)
        assert ({key: shown[key] for key in wanted}, shown["parents"]) == (wanted, [parent])
    assert world.json("scope:show", parent)["children"] == [created, edited]
    world.ok("verify:vbrief-conformance")
    world.ok("xbrief:validate")
    assert not world.json("scope:edit", edited, "--title=New", f"--parent={parent}", *FLAGS)["changed"]


def test_clearing_every_field_leaves_the_rest_of_the_brief_alone(world):
    name = world.add("a", "proposed", **{"x-team/size": 10**30}, narratives={"Risk": "Low"})
    before = world.plan(name)
    world.ok("scope:edit", name, *FLAGS[:-1])
    fields = ("description", "priority", "rank", "tags", "assignee", "due", "file-scope")
    world.ok("scope:edit", name, *(f"--clear={each}" for each in fields))
    assert world.plan(name) == before


def test_a_hand_edit_is_kept_and_an_edit_can_be_undone(world):
    name = world.create("A")
    world.edit(name, narratives={"Risk": "High"})
    world.ok("scope:edit", name, "--title=B", "--tag=x")
    world.ok("scope:undo", name)
    plan = world.plan(name)
    assert (plan["title"], plan["narratives"], "tags" in plan) == ("A", {"Risk": "High"}, False)


def test_criteria_are_named_as_they_were_before_the_edit_and_their_clauses_follow(world):
    name = world.create("A", "One", "Two", "Three", then=["promote"])
    flags = ("--remove-item=1", "--reword-item", "2", "Deux", "--set-check", "3", "make three")
    done = world.ok("scope:edit", name, *flags, "--add-item=Four", "--check=make four")
    assert items(world, name) == [("Deux", None), ("Three", "make three"), ("Four", "make four")]
    clauses = world.plan(name)["acceptance"]["clauses"]
    assert [(each["id"], each["text"]) for each in clauses] == [(2, "Deux"), (3, "Three")]
    assert "the audit will show" in done.err
    assert world.json("ledger:audit")["counts"]["criteria-weakened"] == 1


def test_rewording_takes_away_a_tick_and_makes_evidence_stale(world):
    name = world.add("a", "running", items=["Proven", {"title": "Ticked", "status": "completed"}])
    world.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    done = world.ok("scope:edit", name, "--reword-item", "1", "Other", "--reword-item", "2", "Else")
    assert "proven again" in done.err
    assert [each["fix"] is None for each in world.json("scope:show", name)["items"]] == [False, False]


@pytest.mark.parametrize("flag", ["--add-item=More", "--remove-item=1", "--file-scope=x", "--acceptance-command=true"])
def test_the_terms_of_ended_work_are_history(world, flag):
    name = world.create("A", "One", then=["cancel"])
    assert "scope:reopen" in world.refused("scope:edit", name, flag)["fix"]
    world.ok("scope:edit", name, "--tag=old")


@pytest.mark.parametrize(
    "flags",
    [
        *("--rank 1 --rank 2", "--rank 1 --before b", "--before b --after b", "--rank 1 --clear rank", "--before a"),
        *("--priority soon", "--due whenever", "--rank 1e3", "--check make", "--remove-item 1 --reword-item 1 X"),
        *("b --title Same", "--editor '", "--add-item One --check make", "--set-check 1 x --set-check @1 y", ""),
    ],
)
def test_flags_that_make_no_sense_are_refused(world, flags):
    world.create("a", "One")
    world.create("b")
    code = world.refused("scope:edit", "a", *flags.split(), exit_code=2)["code"]
    assert code == {"--editor '": "editor-failed", "--add-item One --check make": "item-exists"}.get(flags, "bad-usage")


def test_several_scopes_are_edited_all_or_none(world):
    names = [world.create(title) for title in "ABC"]
    world.refused("scope:edit", *names, "nothing", "--tag=x")
    done = world.json("scope:edit", *reversed(names), "--tag=x", "--rank=1")
    assert (len({each["command"] for each in done["scopes"]}), order(world, "--tag=X")) == (1, "CBA")
    world.ok("scope:edit", names[0], "--remove-tag=X")
    assert order(world, "--tag=x") == "CB"


def test_before_and_after_give_the_order_that_was_asked_for(world):
    for title in "ABCDE":
        world.create(title)
    for move, expected in (
        ("d --before c", "ABDCE"),
        ("e --before a", "EABDC"),
        ("e --after c", "ABDCE"),
        ("c e --after a", "ACEBD"),
        *(
            (f"{one} --after a", result)
            for one, result in zip("bdbd", ("ABCED", "ADBCE", "ABDCE", "ADBCE"), strict=True)
        ),
    ):
        world.ok("scope:edit", *move.split())
        assert order(world) == expected, move
    world.ok("scope:edit", "e", "--priority=critical")
    world.ok("scope:create", "--title=F", "--before=e")
    assert (order(world), world.json("next")["scope"][-1]) == ("FEADBC", "f")


def test_two_clones_each_add_a_criterion_and_rank_without_a_conflict(repo):
    name = repo.create("A", "One", then=["promote"])
    repo.commit()
    clone = repo.clone("clone")
    for world, flag in ((repo, "--rank=1"), (clone, "--priority=high")):
        world.ok("scope:edit", name, flag, "--add-item", world.root.name)
        world.commit()
    repo.pull(clone, check=False)
    repo.ok("ledger:rebuild")
    shown = repo.json("scope:show", name)
    assert (shown["conflicts"], len(shown["items"]), shown["rank"], shown["priority"]) == ([], 3, 1, "high")
    assert "priority: none -> high; added: clone" in repo.ok("scope:history", name).out


def test_the_last_place_in_a_long_queue_is_given_or_refused(world, monkeypatch):
    for title in "ABCD":
        world.create(title)
    with monkeypatch.context() as patch:
        patch.setattr("xledger.ledger.scope.ranking.MAX_NEWLY_RANKED", 2)
        assert world.refused("scope:edit", "a", "--after=d")["code"] == "too-many-unranked"
    world.ok("scope:edit", "a", "--priority=high")
    assert "now has the priority medium" in world.ok("scope:edit", "a", "--after=d").err
    assert order(world) == "BCDA"


def test_ranking_brings_no_other_branchs_scope_along(repo):
    other = repo.worktree("other")
    other.create("A")
    for title in "BC":
        repo.create(title)
    repo.ok("scope:edit", "b", "--after=c")
    assert (order(repo, "--here"), [path for path in repo.dirty() if path.endswith("-a.xbrief.json")]) == ("CB", [])


def test_a_new_parent_replaces_the_old_on_both_sides_and_a_cycle_is_refused(world):
    old, new = world.create("Old"), world.create("New")
    child = world.child(old, "Child")
    world.ok("scope:edit", child, "--parent", new)
    assert [world.json("scope:show", each)["children"] for each in (old, new)] == [[], [child]]
    assert world.refused("scope:edit", new, "--parent", child)["code"] == "parent-cycle"
    world.ok("scope:edit", child, "--clear=parent")
    assert (world.json("scope:show", new)["children"], "planRef" in world.plan(child)) == ([], False)


def test_an_agent_cannot_widen_its_own_file_scope_or_drop_its_criteria(world):
    name = world.json("scope:create", "--title=A", "--item=One", "--file-scope=src/**")["name"]
    world.ok("scope:promote", name)
    world.ok("scope:activate", name, "--session-id=agent")
    for flag in ("--file-scope=**", "--clear=file-scope", "--remove-item=1"):
        assert world.refused("scope:edit", name, flag, "--session-id=agent", exit_code=2)["code"] == "person-required"
    world.ok("scope:edit", name, "--tag=slow", "--session-id=agent")
    world.ok("scope:requeue", name, "--reason=A trick", "--session-id=agent")
    world.refused("scope:edit", name, "--clear=file-scope", "--session-id=agent", exit_code=2)
    world.ok("scope:edit", name, "--file-scope=**")


@posix_only
def test_the_editor_changes_only_what_was_touched(world):
    description = "## Problem\n\n- [ ] A box\n\nPriority: none of ours  \n"
    nested = {
        "id": "b",
        "title": "Two\nlines",
        "status": "pending",
        "subItems": [{"title": "Part", "status": "pending"}],
    }
    name = world.add("a", items=["One", nested, "Gone"], narratives={"Overview": description}, tags=["a, b"])
    assert not world.json("scope:edit", name, "--editor", editor("pass"))["changed"]
    swaps = {
        "Priority:\n": "Priority: high\n",
        "- {1} One\n": "- [ ] New\n  Check: `make`\n",
        "- {3} Gone": "- {1} Uno",
    }
    script = "; ".join(f"text = text.replace({old!r}, {new!r}, 1)" for old, new in swaps.items())
    done = at_a_terminal(world, "scope:edit", name, typed="", env={"VISUAL": "", "EDITOR": editor(script)})
    assert "priority, criteria" in done.out, done
    plan = world.plan(name)
    assert items(world, name) == [("New", "make"), ("Two\nlines", None), ("Uno", None)]
    assert (plan["items"][1], plan["narratives"], plan["tags"]) == (nested, {"Overview": description}, ["a, b"])


@posix_only
def test_text_that_is_refused_is_kept(world):
    name = world.create("A")
    mistyped = editor("text = text.replace('Rank:', 'Rank: soon') + 'Ten minutes of typing'")
    overtaken = editor(
        f"import json; path = {str(world.file(name))!r}; brief = json.load(open(path));"
        " brief['plan']['title'] = 'Theirs';"
        " json.dump(brief, open(path, 'w')); text = text.replace('# A', '# Mine') + 'Ten minutes of typing'"
    )
    for command, code in ((mistyped, "unreadable"), (overtaken, "edit-overtaken")):
        error = json.loads(world.run("scope:edit", name, "--editor", command, "--json").out)["error"]
        kept = world.root / error["fix"].rpartition(" ")[2].rstrip(".")
        assert (error["code"], kept.read_text().endswith("Ten minutes of typing")) == (code, True)
    assert world.plan(name)["title"] == "Theirs"
