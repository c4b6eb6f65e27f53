"""`swarm:run` with scripted workers and a stand-in for GitHub. `tests/real/test_gitea.py` has the whole epic."""

import signal

import pytest

from tests.support import github as stand_in
from tests.support.delivering import PULL, calls, epic, workers
from tests.support.world import World, finish, posix_only, until

pytestmark = posix_only


def run(world, *flags):
    result = world.run("swarm:run", "checkout", "--poll-seconds=0.1", "--json", *flags)
    assert "stories" in result.json, result
    assert result.code == result.json["exit_code"]
    return {each["title"]: each for each in result.json["stories"]}


def stages(stories):
    return {title: each["stage"] for title, each in stories.items()}


def test_with_no_grant_nothing_is_merged_and_a_later_run_goes_on_from_a_persons_merge(hosted, github, monkeypatch):
    epic(hosted, {"basket": [], "card": []}, files=lambda name: "*.txt")
    flags = workers(hosted)
    stories = run(hosted, *flags)
    assert stages(stories) == {"basket": "needs a person", "card": "waiting"}
    assert ("shares files" in stories["card"]["detail"], github.asked("PUT", "merge")) == (True, 0)
    assert "There is no finish-loop grant" in hosted.ok("attention", "--kind=swarm").out
    github.merge(PULL)
    hosted.git("fetch")
    assert hosted.json("attention", "--kind=swarm")["total"] == 0
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    assert stages(run(hosted, *flags)) == {"basket": "landed", "card": "landed"}
    assert [each[:2] for each in calls(hosted)] == [(e, phase) for e in stories for phase in ("build", "review")]
    assert (hosted.git("branch", "--list", "swarm/*"), hosted.dirty()) == ("", [])


def test_a_story_that_keeps_failing_stops_at_its_budget(hosted, github):
    hosted.ok("scope:create", "--title=Local")
    assert hosted.refused("swarm:run", "local", exit_code=2)["code"] == "plan-not-landed"
    epic(hosted, {"basket": [], "card": ["basket"]})
    flags = workers(hosted, basket=["build:idle", "build:killed"])
    stories = run(hosted, *flags, "--attempts=2")
    assert (stages(stories), github.pulls) == ({"basket": "needs a person", "card": "waiting"}, {})
    assert "--attempts 3" in stories["basket"]["fix"]
    reasons = [each["text"] for each in hosted.json("scope:show", "basket")["comments"]]
    assert ("`test -f basket.txt` failed" in reasons[0], "Its worker died" in reasons[1]) == (True, True)
    assert run(hosted, *flags, "--attempts=3")["basket"]["pull"] == PULL


def test_a_story_is_not_merged_if_its_check_fails_beside_what_has_landed_since(hosted, github, monkeypatch):
    epic(hosted, {"basket": []})
    hosted.ok("scope:edit", "basket", "--acceptance-command=test ! -f rival.txt")
    hosted.commit()
    hosted.git("push", "origin", "main")

    def land_a_rival():
        hosted.put("rival.txt", "")
        hosted.commit()
        hosted.git("push", "origin", "main")

    github.before["POST pulls"] = land_a_rival
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    story = run(hosted, *workers(hosted))["basket"]
    assert (story["stage"], "rival.txt" in story["detail"], github.asked("PUT", "merge")) == ("needs a person", True, 0)


def test_work_outside_the_project_is_committed_and_needs_an_approval(empty, github, monkeypatch):
    empty.git("init")
    app = World(empty.root / "app")
    app.ok("init", "--project-root=.")
    empty.commit()
    stand_in.host(github, empty)
    epic(app, {"basket": []})
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    flags = workers(app, basket=["build:strays"])
    assert "cannot cover ../above.md" in run(app, *flags)["basket"]["detail"]
    github.review(PULL)
    [there] = map(World, app.root.glob(".deft-scratch/worktrees/*"))
    there.git("init", "notes")
    assert (run(app, *flags)["basket"]["stage"], (there.root / "notes").is_dir()) == ("landed", True)
    assert github.git("show", "main:above.md") == "basket"


def test_a_story_that_someone_else_has_is_left_to_them(hosted):
    epic(hosted, {"basket": [], "card": []})
    for verb in ("promote", "activate"):
        hosted.ok(f"scope:{verb}", "basket", "--actor=ann")
    hosted.commit()
    hosted.ok("swarm:launch", "--stories=basket", "--group", hosted.json("scope:show", "checkout")["name"])
    hosted.ok("swarm:pre-dispatch", "--scope=card", "--target=anywhere")
    assert (set(stages(run(hosted, *workers(hosted))).values()), calls(hosted)) == ({"needs a person"}, [])


def test_a_half_made_worktree_a_rate_limit_and_a_reopening_do_not_stop_it(hosted, github, monkeypatch):
    epic(hosted, {"basket": []})
    branch = "swarm/{}/{}".format(*(hosted.json("scope:show", each)["name"] for each in ("checkout", "basket")))
    top = f".deft-scratch/worktrees/{branch.rpartition('/')[2]}"
    hosted.git(
        "worktree", "add", "--no-checkout", "--lock", "--reason=xledger is making this worktree", "-b", branch, top
    )
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    github.failures["GET pulls"] = stand_in.error(429, "Slow down", **{"retry-after": "600"})
    flags = workers(hosted)
    assert (
        "rate limit" in run(hosted, *flags, "--cap-minutes=1")["basket"]["detail"],
        github.asked("GET", "pulls"),
    ) == (True, 1)
    assert run(hosted, *flags)["basket"]["stage"] == "landed"
    hosted.git("pull")
    hosted.ok("scope:reopen", "basket", "--reason=It broke")
    hosted.ok("scope:requeue", "basket", "--reason=Do it again")
    hosted.commit()
    hosted.git("push")
    assert [run(hosted, *flags)["basket"][key] for key in ("stage", "pull")] == ["landed", PULL + 1]
    assert [each[1] for each in calls(hosted)] == ["build", "review"] * 2


@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_its_workers_end_with_the_runner_and_their_work_stays(hosted, how):
    epic(hosted, {"basket": []})
    flags = workers(hosted, basket=["build:hangs"])
    runner = hosted.start("swarm:run", "checkout", *flags)
    until(lambda: list(hosted.root.glob(".deft-scratch/worktrees/*/basket.txt")))
    runner.send_signal(getattr(signal, how))
    assert "Traceback" not in finish(runner).err
    assert run(hosted, *flags, "--attempts=1")["basket"]["pull"] == PULL
    assert [each[2] for each in calls(hosted)] == ["hangs", "ok", "ok"]
    [there] = map(World, hosted.root.glob(".deft-scratch/worktrees/*"))
    assert there.git("show", "HEAD:basket.txt").startswith("Half done")
