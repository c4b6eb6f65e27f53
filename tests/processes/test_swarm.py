"""`swarm:run` with scripted workers and a stand-in for GitHub. `tests/real/test_gitea.py` has the whole epic."""

import signal

import pytest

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
