"""Real processes, killed at every write boundary."""

import pytest

from tests.support.crashing import assert_whole, crashes
from tests.support.world import posix_only
from xledger.commands.adapters.checkout import Checkout

pytestmark = posix_only


@pytest.mark.parametrize("fixture", ["world", "repo"])
def test_a_transition_happens_once_or_not_at_all(request, fixture):
    template = request.getfixturevalue(fixture)
    parent = template.create("Parent")
    child = template.json("scope:create", "--title=Child", "--parent", parent)["name"]
    template.edit(child, title="Edited")
    outcomes = set()
    for world in crashes(template, "scope:promote", child):
        outcomes.add(world.run("scope:promote", child).code)
        assert world.types(child) == ["scope.created", "scope.edited", "scope.promoted"]
        assert world.plan(child)["title"] == "Edited"
        assert world.plan(parent)["references"][0]["uri"].startswith("pending/")
        assert_whole(world)
    assert outcomes == {0, 1}


def test_a_retried_creation_adds_no_duplicate(world):
    for crashed in crashes(world, "scope:create", "--title=Once"):
        assert_whole(crashed)
        crashed.create("Once")
        assert len(crashed.json("scope:list")) == 1


def test_an_interrupted_adoption_can_be_run_again(empty):
    empty.add("a", "completed")
    source = empty.tree()
    for world in crashes(empty, "init"):
        assert source.items() <= world.tree().items()
        world.ok("init")
        assert world.types("2026-01-01-a") == ["scope.adopted"]
        assert_whole(world)


def test_an_interrupted_move_into_git_loses_nothing(world):
    name = world.create("A", then=["promote"])
    world.git("init")
    for crashed in crashes(world, "status"):
        assert crashed.status_of(name) == "pending"
        assert_whole(crashed)


def test_an_edit_made_after_a_crash_survives_recovery(world):
    name = world.create("A")
    old = f"xbrief/proposed/{name}.xbrief.json"
    for crashed in crashes(world, "scope:promote", name):
        if (crashed.root / old).exists():
            crashed.put(old, (crashed.root / old).read_text().replace('"A"', '"Edited"'))
            crashed.run("scope:promote", name)
            crashed.ok("ledger:record")
            assert (crashed.plan(name)["title"], crashed.plan(name)["status"]) == ("Edited", "pending")


def test_a_write_that_fails_is_finished_later(world, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    name = world.create("A")
    with monkeypatch.context() as patch:
        patch.setattr(Checkout, "write", full)
        assert world.refused("scope:promote", name, exit_code=2)["code"] == "write-failed"
        assert "No space left" in world.ok("scope:list").err
    world.ok("scope:list")
    assert world.plan(name)["status"] == "pending"
