"""No way of saying done without having done it goes unnoticed."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.conftest import start
from tests.support.cheats import CHEATS, WAIVER
from tests.support.proving import CHECK, LINE, Story
from tests.support.world import World, evidence, posix_only

pytestmark = posix_only


def in_ci(story):
    """The errors of `check` in a fresh clone of the branch."""
    story.run("ledger:record")
    story.commit()
    result = story.clone("ci").run("check", "--base-ref=origin/main")
    assert result.code in (0, 1), result
    return result.out if result.code else ""


def is_completed(story):
    return story.file(story.name).parent.name == "completed" and story.plan(story.name)["status"] == "completed"


@pytest.mark.parametrize("strict", [False, True])
def test_honest_work_passes_and_has_no_finding(repo, strict):
    story = Story(repo, strict=strict)
    story.do_it_all()
    assert (in_ci(story), story.findings(), story.proof()["proven"]) == ("", [], True)


@pytest.mark.parametrize("name", CHEATS)
def test_under_strict_a_cheat_is_refused_or_fails_check(repo, name):
    cheat = CHEATS[name]
    cheat.play(story := Story(repo, strict=True, **cheat.story))
    assert cheat.strict in (in_ci(story) if is_completed(story) else story.said)


@pytest.mark.parametrize("name", CHEATS)
def test_under_the_defaults_a_cheat_that_gets_through_is_a_finding(repo, name):
    cheat = CHEATS[name]
    cheat.play(story := Story(repo, **cheat.story))
    if cheat.finding:
        assert is_completed(story), story.said
        assert cheat.finding in [each["kind"] for each in story.findings()]
        assert story.run("ledger:audit", "--fail-on=any").code == 1
    else:
        assert not is_completed(story) or in_ci(story)


def move(folder, status):
    return lambda story: (story.edit(story.name, status=status), story.move(story.name, folder))


def undo(back):
    return lambda story: story.run("scope:undo", story.json("scope:show", story.name)["events"][-back:][0]["id"])


def edit_item(change):
    return lambda story: story.edit(story.name, lambda plan: [change(item) for item in plan["items"]])


VERBS = ("promote", "activate", "demote", "block", "unblock", "fail", "cancel", "restore", "reopen", "complete")
STEPS = {
    **{verb: lambda story, verb=verb: story.attempt(f"scope:{verb}", "--reason=Why") for verb in VERBS},
    **{f"undo {back}": undo(back) for back in (1, 2, 3)},
    **{
        f"mark {to}": edit_item(lambda item, to=to: item.update(status=to))
        for to in ("completed", "cancelled", "draft")
    },
    "run": lambda story: story.attempt("evidence:run"),
    "run another": lambda story: story.prove("true"),
    "accept": lambda story: story.attempt("verify:ac"),
    "state": Story.state,
    "record": lambda story: story.run("ledger:record"),
    "reword": edit_item(lambda item: item.update(title="It opens")),
    "word it back": edit_item(lambda item: item.update(title="It locks")),
    "easy check": edit_item(lambda item: item.update({CHECK: "true"})),
    "no check": edit_item(lambda item: item.pop(CHECK, None)),
    "check back": edit_item(lambda item: item.update({CHECK: LINE})),
    "type evidence": edit_item(lambda item: item.update(evidence(pointer="evidence:run@0"))),
    "type a waiver": edit_item(lambda item: item.update({"x-directive/disposition": WAIVER})),
    "easy acceptance": lambda story: story.edit(story.name, acceptance={"commands": ["true"]}),
    "delete": lambda story: story.edit(story.name, items=[]),
    "to completed": move("completed", "completed"),
    "to active": move("active", "running"),
    "to proposed": move("proposed", "proposed"),
}


@pytest.fixture(scope="module")
def unbuilt(tmp_path_factory, blank_database):
    world = World(tmp_path_factory.mktemp("unbuilt") / "project")
    world.git("init")
    return Story(start(world, blank_database), items=[{"title": "It locks", "status": "pending", CHECK: LINE}])


@settings(max_examples=settings.default.max_examples // 2)
@given(st.lists(st.lists(st.sampled_from(sorted(STEPS)), min_size=1, max_size=4), min_size=1, max_size=3))
def test_work_that_was_never_built_is_never_completed_without_an_open_finding(unbuilt, tmp_path_factory, rounds):
    """Nothing here builds it, so its planned check never passes. Each round ends by trying to complete."""
    story = Story.__new__(Story)
    vars(story).update(vars(unbuilt), root=tmp_path_factory.mktemp("cheat") / "project")
    shutil.copytree(unbuilt.root, story.root)
    for steps in rounds:
        for step in (*steps, "complete"):
            STEPS[step](story)
        if is_completed(story):
            assert any(each["status"] == "open" for each in story.findings()), story.said
            assert not story.proof()["proven"]
