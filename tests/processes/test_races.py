"""Real processes at once."""

from tests.support.racing import racers
from tests.support.world import finish, posix_only


def race(world, commands):
    return [finish(process) for process in [world.start(*command) for command in commands]]


def test_twenty_activate_one_scope(repo):
    name = repo.create("Wanted", then=["promote"])
    results = race(repo, [("scope:activate", name, f"--actor=agent:{n}") for n in range(20)])
    [winner] = [n for n, result in enumerate(results) if result.code == 0]
    assert [result.code for result in results if f"agent:{winner} has it" in result.err] == [1] * 19
    assert repo.states() == []


def test_twenty_each_create_one(repo):
    parent = repo.create("Parent")
    results = race(repo, [("scope:create", "--title=Same", "--parent", parent, "--json")] * 20)
    assert len({result.json["name"] for result in results}) == len(repo.plan(parent)["references"]) == 20
    assert repo.states() == []


def test_the_cap_holds_and_readers_see_no_half_done_work(world):
    world.set_policy(wipCap=3)
    names = [world.create(f"Work {n}") for n in range(8)]
    world.ok("ledger:record")
    results = race(
        world, [command for name in names for command in (("scope:promote", name), ("ledger:rebuild", "--check"))]
    )
    assert sorted(result.code for result in results[::2]) == [0] * 3 + [1] * 5
    assert {result.code for result in results[1::2]} == {0}


def test_several_initialise_at_once(empty):
    empty.add("a")
    assert [result.code for result in race(empty, [("init",)] * 4)] == [0] * 4
    assert empty.sql("SELECT type FROM events") == [("scope.adopted",), ("generation.stamped",)]


@posix_only
def test_sixteen_start_a_session_for_fifty_rounds(world):
    with racers(16) as race_all:
        for _ in range(50):
            results = race_all((world, ["session:start", f"--session-id=s{n}", "--json"]) for n in range(16))
            [winner] = [result.json["session_id"] for result in results if result.code == 0]
            assert [result.json["error"]["occupant"] for result in results if result.code] == [winner] * 15
            world.ok("session:end", "--session-id", winner)
    assert world.sql("SELECT count(*) FROM events WHERE type = 'lease.granted'") == [(50,)]


@posix_only
def test_a_single_use_grant_is_spent_once(world, person):
    with racers(16) as race_all:
        for _ in range(50):
            world.ok("authz:grant", "--operations=merge", "--single-use")
            results = race_all([(world, ["authz:check", "--operation=merge"])] * 16)
            assert sorted(result.code for result in results) == [0] + [1] * 15
    assert world.sql("SELECT count(*) FROM events WHERE type = 'authz.spent'") == [(50,)]
