"""Work that is here, elsewhere or shelved. What has not been merged can inform and refuse, but never allow."""

import shutil

import pytest

from tests.support.branches import STARTED, finish, names, squash, statuses
from tests.support.world import REPOSITORY


def test_a_dependency_that_is_completed_on_an_open_branch_is_waited_for(repo):
    first, second = repo.create("First", then=["promote"]), repo.create("Second", then=["promote"])
    repo.ok("scope:depend", second, "--on", first)
    repo.commit()
    other = repo.worktree("open-branch")
    other.ok("scope:activate", first)
    finish(other, first)
    other.commit()
    advice = repo.run("next", "--claim", "--json").json
    assert (advice["claimed"], advice["action"], advice["blockers"]) == (False, "wait", [first])
    assert "branch open-branch" in advice["reason"]
    assert repo.refused("scope:activate", second)["fix"].startswith("Merge the branch")
    squash(repo, "open-branch")
    assert repo.json("next", "--claim")["scope"] == second


def test_a_pull_request_that_was_only_looked_at_leaves_no_trace(repo):
    repo.ok("policy:set", "requireReview", "true")
    name = repo.create("Work", then=["promote"])
    repo.edit(name, acceptance={"commands": ["echo ours"]})
    repo.ok("ledger:record")
    repo.commit()
    stranger = repo.clone("stranger")
    stranger.ok("policy:set", "requireReview", "false", "--confirm")
    stranger.edit(name, acceptance={"commands": ["echo theirs > ran"]})
    stranger.create("Theirs")
    stranger.ok("ledger:record")
    stranger.commit()
    repo.git("fetch", stranger.root, "main:pull-request")
    repo.git("switch", "pull-request")
    repo.ok("status")
    repo.git("switch", "main")

    repo.ok("scope:activate", name)
    repo.ok("verify:ac", name)
    assert (repo.plan(name)["acceptance"]["commands"], (repo.root / "ran").exists()) == (["echo ours"], False)
    assert repo.refused("scope:complete", name)["code"] == "review-missing"
    repo.commit()
    for world in (repo, repo.clone("fresh")):
        assert (names(world), world.json("policy:show", "--field=requireReview")["current"]) == ([name], True)


def test_after_a_branch_is_deleted_the_answers_are_a_fresh_clones(repo):
    repo.ok("policy:set", "wipCap", "3")
    first, second = repo.create("First", "It works", then=STARTED), repo.create("Second", then=["promote"])
    repo.ok("scope:depend", second, "--on", first)
    repo.commit()
    repo.git("switch", "-c", "discarded")
    finish(repo, first)
    for title in ("Extra", "More"):
        repo.create(title, then=["promote"])
    repo.commit()
    repo.git("switch", "main")
    repo.git("branch", "-D", "discarded")
    for world in (repo.clone("fresh"), repo):
        assert statuses(world) == {first: "running", second: "pending"}
        assert world.refused("scope:activate", second)["code"] == "dependency-unmet"
        assert world.refused("scope:complete", first)["code"] == "evidence-missing"
        world.create("Third", then=["promote"])


@pytest.fixture
def name(repo, clock):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    return name


@pytest.fixture
def other(repo, name):
    """A worktree in which the scope is running."""
    other = repo.worktree("other")
    other.ok("scope:activate", name)
    return other


def test_the_list_gives_the_place_of_work_elsewhere(repo, name, other):
    theirs, ours = other.create("Theirs"), repo.create("Ours")
    place = {"branch": "other", "worktree": str(other.root), "via": "verb"}
    assert {each["name"]: each["place"] for each in repo.json("scope:list")} == {name: place, theirs: place, ours: None}
    assert repo.ok("scope:list").out.count("on branch other") == 2
    assert (repo.json("scope:show", name)["place"], other.json("scope:show", name)["place"]) == (place, None)


def test_with_here_the_reports_are_a_fresh_clones(repo, name, other):
    other.create("Theirs")
    fresh = repo.clone("fresh")
    for verb in ("scope:list", "board"):
        assert repo.json(verb, "--here") == fresh.json(verb) != repo.json(verb)
    here, cloned = repo.json("lifecycle:stats", "--here"), fresh.json("lifecycle:stats")
    assert {key for key in here if here[key] != cloned[key]} == {"project_root", "lifecycle_root"}
    assert statuses(repo)[name] == "running"


def test_the_board_and_the_stats_give_the_place(repo, name, other):
    [card] = repo.json("board")["active"]["scopes"]
    assert (card["name"], card["place"]["branch"]) == (name, "other")
    stats = repo.json("lifecycle:stats")
    assert [(each["name"], each["folder"], each["where"]) for each in stats["elsewhere"]] == [
        (name, "active", "branch other")
    ]
    assert (stats["folder_totals"]["active"], stats["flow"]["activated"]) == (1, 1)
    for verb in ("board", "lifecycle:stats"):
        assert "branch other" in repo.ok(verb).out


def test_the_log_gives_each_events_standing(repo, name, other):
    def standings(world):
        return [each["standing"] for each in world.json("ledger:log", "--scope", name)]

    commit, earlier = other.commit(), ["here"] * 3
    assert (standings(repo), standings(other)) == ([*earlier, "elsewhere"], [*earlier, "here"])
    repo.git("worktree", "remove", other.root)
    assert repo.ok("ledger:log", "--scope", name).out.endswith("[elsewhere]\n")
    repo.git("branch", "-D", "other")
    assert (standings(repo), repo.status_of(name)) == ([*earlier, "shelved"], "pending")
    repo.git("merge", commit)
    assert (standings(repo), repo.status_of(name)) == ([*earlier, "here"], "running")


def test_work_elsewhere_counts_towards_the_cap(repo):
    repo.ok("policy:set", "wipCap", "1")
    repo.commit()
    repo.worktree("other").create("Theirs", then=["promote"])
    assert repo.refused("scope:promote", repo.create("Ours"))["code"] == "wip-cap"


@pytest.mark.parametrize("verb", ["scope:complete", "scope:cancel"])
def test_an_ending_elsewhere_is_neither_copied_nor_repeated(repo, name, other, verb):
    finish(other, name)
    assert (repo.run(verb, name).code, repo.dirty()) == (1, [])
    error = repo.refused("scope:complete", name)
    assert (error["code"], error["place"]["branch"], "ledger:shelve" in error["fix"]) == (
        "work-elsewhere",
        "other",
        True,
    )


def test_a_live_branch_supplies_no_policy(repo, name):
    repo.ok("policy:set", "requireReview", "true")
    repo.commit()
    other = repo.worktree("other")
    other.ok("policy:set", "requireReview", "false", "--confirm")
    other.commit()
    repo.ok("scope:activate", name)
    repo.ok("evidence:record", name, "--item=1", "--kind=test", "--pointer=p")
    assert repo.refused("scope:complete", name)["code"] == "review-missing"


def test_commands_that_are_only_elsewhere_are_not_run_until_they_are_merged(repo, name):
    repo.edit(name, acceptance={"commands": ["echo ours"]})
    repo.ok("scope:activate", name)
    repo.commit()
    other = repo.worktree("other")
    other.edit(name, acceptance={"commands": ["echo theirs > ran"]})
    other.ok("ledger:record")
    assert "branch other" in repo.refused("verify:ac", name)["message"]
    other.commit()
    squash(repo, "other")
    repo.ok("verify:ac", name)
    assert (repo.root / "ran").exists()


def test_what_the_first_release_stored_stands_elsewhere_until_it_is_shelved(empty):
    frozen = REPOSITORY / "tests/lasting/0.1.0"
    empty.git("init")
    shutil.copytree(frozen / "files", empty.root, dirs_exist_ok=True)
    shutil.copytree(frozen / "events", empty.root / ".xledger")
    empty.put(empty.database, (frozen / "ledger.db").read_bytes())
    name = "2026-07-01-2-rye"
    for path in [empty.file(name), *(each for each in empty.event_files() if f'"stream":"{name}"' in each.read_text())]:
        path.unlink()
    empty.commit()

    def standings():
        return {each["standing"] for each in empty.json("ledger:log", "--scope", name)}

    assert (standings(), name in names(empty), name in names(empty, "--here")) == ({"elsewhere"}, True, False)
    empty.ok("ledger:shelve", name)
    assert (standings(), name in names(empty)) == ({"shelved"}, False)
    empty.ok("ledger:verify")


def test_catching_up_with_everything_warns_of_work_that_has_not_landed(repo, name, other):
    assert f"has not landed, such as that on {name}" in repo.ok("ledger:rebuild", "--latest").err
