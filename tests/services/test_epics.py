"""An epic from one Markdown file, and what a parent's state means for its children."""

import pytest

from tests.support.world import REPOSITORY

EXAMPLE = REPOSITORY / "examples/checkout.md"


def planned(world, text):
    made = world.json("scope:create", "--from", world.put("../plan.md", text), "--dry-run")
    return [(each["title"], [name[11:] for name in each["depends_on"]]) for each in made["stories"]]


def test_six_ranked_stories_with_checks_and_dependencies_take_one_command(repo):
    made = repo.json("scope:create", "--from", EXAMPLE)
    names = [each["name"] for each in made["stories"]]
    assert [each["rank"] for each in made["stories"]] == [10, 20, 30, 40, 50, 60]
    assert repo.json("scope:show", made["name"])["children"] == names
    card = repo.json("scope:show", "pay-by-card")
    assert (card["depends_on"], card["commands"], card["priority"]) == (names[:1], ["pytest tests/payments"], "high")
    assert card["brief"]["plan"]["items"][1]["x-xledger/check"] == "pytest tests/payments/test_decline.py"
    repo.ok("xbrief:validate")
    repo.ok("scope:promote", *names)
    assert [each["name"] for each in repo.json("scope:list", "--ready")] == names[:2]
    assert [repo.json("next", "--claim", f"--actor=agent:{n}")["scope"] for n in range(3)] == [*names[:2], None]


def test_the_same_plan_again_adds_only_its_new_stories(world):
    world.ok("scope:create", "--from", EXAMPLE)
    world.ok("scope:edit", "basket", "--title=Trolley")
    world.ok("scope:edit", "checkout", "--title=Till")
    assert not world.json("scope:create", "--from", EXAMPLE)["changed"]
    longer = world.put("plan.md", EXAMPLE.read_text() + "\n## Refunds\nDepends on: Pay by card\n- [ ] It works\n")
    stories = world.json("scope:create", "--from", longer)["stories"]
    assert ([each["changed"] for each in stories], stories[-1]["rank"]) == ([False] * 6 + [True], 70)


@pytest.mark.parametrize(
    "text",
    [
        "# E\n## A, then B\n- [ ] x\n## C\nDepends on: A, then B\n- [ ] y\n",
        "\ufeff# E\r\n\r\n## 1. A, then B ##\r\n* [ ] x\r\n\r\n## 2. C\r\n- **Depends on:** 1\r\n1. [ ] y",
        "E\n=\n## Background\nWords.\n## Stories\n### A, then B\n- [] x\n"
        "### C\nblocked by: `then b`\n---\nCriteria:\n- y\n",
        "# E\n## The case\nWords.\n## Stories\n### A, then B\n- [ ] x\n  Verify: `make`\n### C\n"
        "Depends on:\n\n- A, then B\n\n- [ ] y\n## Timing\nSoon.\n",
        "# E\n## A, then B\n- [ ] x\n## C\nAfter:\u00a01\n- [ ] y\n## Risks\n- Many\n## Open questions\n",
        "<!-- Draft -->\n# E\n```\n## Not a story\n```\n"
        "## A, then B\n- [ ] x\n## C\n__Depends_on__: a then b\n- [ ] y\n",
    ],
)
def test_a_plan_means_the_same_however_it_is_typed(world, text):
    assert planned(world, text) == [("A, then B", []), ("C", ["a-then-b"])]
    assert world.json("scope:list") == []


@pytest.mark.parametrize("entry", ["- [ ] It\n  works\n  - Check: `make a`", "- [ ] It works (check: `make a`)"])
def test_a_criterion_and_its_check(world, entry):
    name = world.json("scope:create", "--from", world.put("plan.md", f"# A\n{entry}\n"))["name"]
    assert world.plan(name)["items"] == [{"title": "It works", "status": "pending", "x-xledger/check": "make a"}]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("Words", "line 1: the plan must start"),
        ("# E\n## A\nDepend on: B\n## B", "line 3: `Depend on:` is no field"),
        ("# E\n## A\nDepends on: Nothing", "line 3: no story is called"),
        ("# E\n## A\nDepends on: B\n## B\nDepends on: A", "wait for each other"),
        ("# E\n## A\nDepends on: E", "line 3: nothing in the plan can wait for the epic"),
        ("# E\n## Pay now\n## Pay later\n## C\nDepends on: pay", "could mean"),
        ("# E\n## A\n## a", "line 3: there is a heading"),
        ("# E\n- [x] Done", "line 2: only evidence"),
        ("# E\nCheck: make", "line 2: each `Check:`"),
        ("# E\nPriority: soon", "line 2: 'soon' is not a priority"),
        ("# E\n## A\n## Notes\n- [ ] Whose?", "line 4: `Notes` starts no story"),
        ("# E\n## 🚀\n## A\nDepends on: ?", "no story is called"),
        pytest.param("# E\n- [ ] a\n" + "  more\n" * 30_000, "over the limit", id="long criterion"),
        pytest.param("# E\n- [ ] a\nCheck: " + "`" * 8000 + "a" * 8000, "over the limit", id="long check"),
        pytest.param("# E\n## A\n## B\nDepends on: " + "A," * 1000, "at most 100", id="many dependencies"),
        ("# E\n## Phase\n### A\n- [ ] x\n### B\n- [ ] y", "line 6: `Phase` has several headings"),
        ("# E\n## A\n## B\nDepends on A.", "line 4: write `Depends on:`"),
        ("# E\n# F", "line 2: a plan has one"),
        ("# É".encode("utf-16"), "not UTF-8"),
        pytest.param("# E\n" + "x" * (1 << 20), "over the limit", id="large"),
    ],
)
def test_a_plan_with_a_mistake_is_refused_whole(world, text, told):
    result = world.run("scope:create", "--from", world.put("../plan.md", text))
    assert (result.code > 0, told in result.err, world.json("scope:list")) == (True, True, []), result


def test_a_child_waits_for_what_its_parent_waits_for(repo):
    first, epic = repo.create("First", then=["promote", "activate"]), repo.create("Epic")
    grandchild = repo.child(repo.child(epic, "Story"), "Task")
    repo.ok("scope:depend", epic, first)
    repo.ok("scope:promote", grandchild)
    assert repo.json("next", "--claim")["scope"] is None
    repo.commit()
    repo.worktree("other").ok("scope:complete", first)
    assert "not merged here" in repo.json("next", grandchild)["reason"]
    assert repo.json("scope:list", "--ready") == []
    repo.ok("scope:depend", epic, "--remove", first)
    assert repo.json("next", "--claim")["scope"] == grandchild


def test_a_parent_that_depends_on_its_own_children_stops_none_of_them(world):
    epic = world.create("Epic")
    children = [world.child(epic, title) for title in "AB"]
    world.ok("scope:depend", epic, *children)
    assert [each["name"] for each in world.json("scope:list", "--ready")] == children
    assert world.json("next")["scope"] == children[0]


@pytest.mark.parametrize("verb", ["scope:complete", "scope:cancel"])
def test_ending_a_parent_names_its_children_and_offers_to_cascade(world, verb):
    epic = world.create("Epic", then=["promote", "activate"])
    child = world.child(epic, "Story")
    grandchild = world.child(child, "Task")
    world.ok("scope:promote", grandchild)
    warning = world.ok(verb, epic).err
    assert f"{child}, {grandchild}" in warning
    assert f"xledger {verb} {epic} --cascade" in warning
    assert (world.json("next")["argv"], world.json("next", "--claim")["claimed"]) == (None, False)
    assert world.json("attention")["counts"]["stranded"] == 1
    world.ok(verb, epic, "--cascade")
    assert [world.status_of(each) for each in (child, grandchild)] == ["cancelled"] * 2


def test_a_cascade_leaves_what_has_work_on_another_branch(repo):
    epic = repo.create("Epic")
    here, started = (repo.child(epic, title) for title in "AB")
    repo.commit()
    repo.worktree("other").ok("scope:promote", started)
    done = repo.json("scope:cancel", epic, "--cascade")
    assert ([each["name"] for each in done["cascaded"]], done["open_children"]) == ([here], [started])


def test_several_scopes_end_in_one_command_or_none_does(world):
    names = [world.create(title, *items, then=["promote", "activate"]) for title, *items in (["A"], ["B"], ["C", "x"])]
    assert world.refused("scope:complete", *names)["code"] == "evidence-missing"
    assert [each["status"] for each in world.json("scope:complete", *names[:2])["scopes"]] == ["completed"] * 2
    assert len({each["command"] for each in world.json("scope:cancel", *names)["scopes"]}) == 1


def test_the_tree(world, clock):
    epic = world.create('Epic "]; click <b>')
    first, second = (world.child(epic, title) for title in ("First", "Second"))
    world.ok("scope:depend", second, first)
    world.create("Unrelated")
    ids = {each["name"]: each["short_id"] for each in world.json("scope:list")}
    assert world.ok("scope:tree").out.splitlines()[1:] == [
        f"|- {ids[first]}  First [proposed]",
        f"`- {ids[second]}  Second [proposed] after {ids[first]} (proposed)",
    ]
    chart = world.ok("scope:tree", second, "--mermaid").out.splitlines()
    assert chart[1] == f'  n1["Epic #34;#93;#59; click #60;b#62;<br>{ids[epic]}, proposed"]'
    assert chart[4:] == ["  n1 -.- n2", "  n1 -.- n3", "  n2 --> n3"]
