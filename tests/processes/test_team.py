"""A team that shares an epic through real git. `make soak` plays many more of these histories."""

import json
import random

import pytest

from tests.support.team import checks, moves, steps
from tests.support.team.history import Histories, inspect, story
from tests.support.team.memory import Change
from tests.support.world import Result


@pytest.fixture(scope="module")
def histories(tmp_path_factory):
    return Histories(tmp_path_factory.mktemp("templates"))


def test_the_model_leaves_out_no_step(histories):
    assert histories.program.lacks == []


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_random_history(histories, seed):
    team = histories.play(seed)
    assert not team.faults, story(team)


def test_a_seed_gives_the_same_events_again(histories):
    first, second = (histories.play(7, length=4) for _ in "12")
    assert (first.log, first.memory.files.keys()) == (second.log, second.memory.files.keys())


def work_on(team, desk, name):
    assert team.act(desk, "scope:promote", name) and team.act(desk, "scope:activate", name), team.log
    steps.write_code(team, desk)
    assert moves.finish(team, desk, name), team.log
    moves.save(team, desk)


def test_six_stories_squash_in_any_order(histories):
    with histories.team("six", "a", needs_review=True, stories="abcdef") as team:
        home, memory = team.homes["a"], team.memory
        desks = {brief.name: moves.branch(team, "a") for brief in team.main.briefs if "story" in brief.name}
        for name, desk in desks.items():
            work_on(team, desk, name)
        for seed in range(4):
            team.git(home, "reset", "-q", "--hard", "origin/main")
            for name in random.Random(seed).sample(list(desks), 6):
                before = home.snapshot()
                # A forge runs no rebuild, so git alone has to get it right.
                team.git(home, "merge", "--squash", desks[name].branch)
                team.git(home, "commit", "-m", name)
                after = home.snapshot()
                team.check(checks.own_story(memory, before, after, {name}))
                team.check(checks.reviews_travel(memory, before, after))
                assert memory.scopes_of(after.files - before.files, "scope:complete") == {name}, team.faults
            [epic] = [brief for brief in after.briefs if brief.name not in desks]
            assert [each["uri"] for each in epic.plan["references"]] == [f"completed/{n}.xbrief.json" for n in desks]
            team.check(checks.no_finding(team.memory, team.gates(home, moves.GUARD, *moves.VALIDATORS)))
        team.git(home, "push", "-q", "origin", "main")
        team.main = team.fetched["a"] = home.base = after
        inspect(team)
    assert not team.faults, "\n".join(team.log)


# Each of these does what a faulty xledger or a dishonest teammate might, and is named after the check that must see it.


def lost_edit(team, desk, name):
    team.memory.landed.add(team.marker(desk, name))
    moves.land(team, desk, "merge")


def backwards(team, desk, name):
    team.act(desk, "scope:promote", name)
    moves.land(team, desk, "merge")
    desk.move(name, "proposed")
    moves.joined(team, desk, team.main)


def finding(team, desk, name):
    desk.edit(name, status="completed", items=[])
    desk.move(name, "completed")
    team.touch(desk, name)
    moves.record(team, desk)
    moves.land(team, desk, "merge")


def missed(team, desk, name):
    team.act(desk, "scope:promote", name)
    desk.edit(name, status="completed")
    team.gates = lambda *_: {}
    moves.passes_ci(team, desk)


def merge_authored(team, desk, name):
    desk.edit(name, tags=["unrecorded"])
    moves.settle(team, desk)


def mixed_file(team, desk, name):
    path = desk.put(".xledger/00/mixed.jsonl", b"".join(path.read_bytes() for path in desk.event_files()))
    files = team.memory.learn(desk.root, {f"00/{path.name}"}, "cat")
    team.check(checks.one_stream_each(team.memory, files))


def other_story(team, desk, name):
    team.act(desk, "scope:promote", name)
    desk.change = Change()
    moves.save(team, desk)


def part_story(team, desk, name):
    work_on(team, desk, name)
    team.needs_review = True
    moves.land(team, desk, "merge")


def disagreement(team, desk, name):
    run = team.program.run

    def hide_a_row(world, verb, *args):
        result = run(world, verb, *args)
        return Result(0, json.dumps(result.json[1:]), "") if verb == "scope:list" else result

    team.program.run = hide_a_row
    inspect(team)


def crash(team, desk, name):
    team.run(desk, "scope:promote", "--no-such-flag")


def stuck(team, desk, name):
    desk.file(name).write_text("{")
    moves.settle(team, desk)


@pytest.mark.parametrize("check", checks.CHECKS)
def test_each_check_can_fail(histories, check, monkeypatch):
    monkeypatch.setattr(histories.program, "run", histories.program.run)  # to put it back afterwards
    with histories.team(check, "a") as team:
        globals()[check.replace("-", "_")](team, team.homes["a"], team.main.briefs[1].name)
    assert check in team.faults, team.log
