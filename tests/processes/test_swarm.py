"""`swarm:run` with scripted workers and a stand-in for GitHub. `tests/real/test_gitea.py` has the whole epic."""

import shutil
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


def test_only_reviewed_work_in_the_file_scope_is_pushed_and_a_persons_mend_is_reviewed(hosted, github):
    epic(hosted, {"basket": []})
    flags = workers(hosted, basket=["build:leaks"])
    assert run(hosted, *flags)["basket"]["pull"] == PULL
    assert ".env" in hosted.json("scope:show", "basket")["comments"][0]["text"]
    [there] = map(World, hosted.root.glob(".deft-scratch/worktrees/*"))
    there.put("basket.txt", "Mended\n")
    stray, pushed = there.put("notes.txt", "Mine\n"), github.git("log", "--all", "--name-only")
    assert "notes.txt" in run(hosted, *flags)["basket"]["detail"]
    assert (github.git("log", "--all", "--name-only"), ".env" in pushed) == (pushed, False)
    stray.unlink()
    assert "It is ready to merge" in run(hosted, *flags)["basket"]["detail"]
    assert [each[1] for each in calls(hosted)] == ["build", "review", "build", "review", "review"]
    assert github.git("show", f"{there.git('branch', '--show-current')}:basket.txt") == "Mended"


def test_work_that_was_deleted_before_its_commit_is_built_again_once_shelved(hosted, github):
    epic(hosted, {"basket": []})
    hook, flags = hosted.put(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n"), workers(hosted)
    hook.chmod(0o755)
    assert run(hosted, *flags)["basket"]["stage"] == "needs a person"
    hook.unlink()
    shutil.rmtree(hosted.root / ".deft-scratch/worktrees")
    hosted.follow(run(hosted, *flags)["basket"]["fix"])
    assert run(hosted, *flags)["basket"]["pull"] == PULL


def test_a_blocked_story_needs_attention_once_and_a_landed_epic_can_be_completed(hosted, github, monkeypatch):
    epic(hosted, {"basket": [], "card": []})
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    flags = (*workers(hosted, basket=["review:fails"]), "--max=1")
    assert stages(run(hosted, *flags)) == {"basket": "needs a person", "card": "landed"}
    [item] = hosted.json("attention")["items"]
    hosted.follow(item["fix"])
    said = hosted.ok("swarm:run", "checkout", "--poll-seconds=0.1", *flags).out
    hosted.follow(said.splitlines()[-1])
    assert hosted.json("scope:show", "checkout")["status"] == "completed"


def test_a_reviewer_that_cannot_count_is_refused_before_anything_is_built(hosted):
    hosted.set_policy(requireIndependentReview=True)
    epic(hosted, {"basket": []})
    refusal = hosted.refused("swarm:run", "checkout", *workers(hosted))
    assert ("drive.review" in refusal["fix"], calls(hosted)) == (True, [])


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
    said = finish(runner).err
    assert ("Traceback" in said, "it goes on" in said) == (False, how == "SIGINT")
    assert run(hosted, *flags, "--attempts=1")["basket"]["pull"] == PULL
    assert [each[2] for each in calls(hosted)] == ["hangs", "ok", "ok"]
    [there] = map(World, hosted.root.glob(".deft-scratch/worktrees/*"))
    assert there.git("show", "HEAD:basket.txt").startswith("Half done")
