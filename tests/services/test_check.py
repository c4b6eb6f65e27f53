"""`check`: each completion in a change is decided again, as merged, and its commands are run again."""

import subprocess

import pytest

from tests.support.branches import STARTED, finish, pull
from tests.support.proving import LINE, Story
from tests.support.world import posix_only

pytestmark = posix_only

DELETES = "a commit of this change deletes a review or a run of it"


@pytest.fixture
def done(repo):
    story = Story(repo, strict=True)
    story.do_it_all()
    return story


def ssh_key(story, name):
    key = story.root.with_name(name)
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key], check=True)
    return key, f"{name}@example.invalid {key.with_suffix('.pub').read_text()}"


def test_it_runs_the_recorded_commands_again_and_changes_nothing(done):
    before = done.tree(), done.event_count()
    assert f"item 1: passed again: {LINE}" in done.faults(level="ok")
    assert (done.tree(), done.event_count()) == before


def test_without_running_the_recorded_runs_must_be_current(repo):
    story = Story(repo)
    story.build()
    story.prove(f"echo >> ../ran; {LINE}")
    story.ok("scope:complete", story.name)
    assert story.faults("--no-run") == []
    story.put("app.txt", "locks\nand more\n")
    assert "the work has changed since it ran" in story.faults("--no-run")[0]
    assert story.root.with_name("ran").read_text() == "\n"
    assert story.faults() == []


def test_it_judges_the_change_as_it_would_be_once_merged(repo):
    story = Story(repo)
    story.build()
    story.prove(f"{LINE} && test ! -e jammed")
    story.ok("scope:complete", story.name)
    story.on_main("jammed", "")
    before = story.tree(), story.git("rev-parse", "HEAD"), story.json("scope:list")
    assert story.faults()[0].startswith("item 1: it exited 1")
    assert (story.tree(), story.git("rev-parse", "HEAD"), story.json("scope:list")) == before
    assert len(story.git("worktree", "list").splitlines()) == 1


def test_a_merge_that_git_can_do_alone_keeps_the_review(repo):
    repo.put("notes.txt", "1\n2\n3\n4\n5\n")
    story = Story(repo, strict=True)
    story.put("notes.txt", "one\n2\n3\n4\n5\n")
    story.do_it_all()
    story.on_main("notes.txt", "1\n2\n3\n4\nfive\n")
    assert story.faults() == []


def test_a_change_that_does_not_merge_fails(done):
    done.on_main("app.txt", "shuts\n")
    assert done.faults() == ["it does not merge with main: there is a conflict in app.txt"]


def test_the_bases_stricter_policy_applies_to_a_branch_from_before_it(repo):
    story = Story(repo)
    story.state()
    story.finish()
    story.commit()
    assert story.faults() == [] and "only stated" in " ".join(story.faults(level="warning"))
    story.git("switch", "main")
    story.ok("policy:preset", "strict")
    story.commit()
    story.git("switch", "work")
    assert "only stated" in story.faults()[0]
    story.git("merge", "--no-edit", "main")
    story.build()
    story.prove()
    story.reviewed()
    assert story.faults() == []


def test_two_stories_in_one_change_need_one_review_of_it_as_it_stands(done):
    first, done.name = done.name, done.create("Bolt", "It bolts", then=["promote"])
    done.attempt("scope:activate")
    done.put("bolt.txt", "bolts\n")
    done.prove("test", "-f", "bolt.txt")
    assert done.finish().code == 0
    assert done.faults() == []
    done.ok("evidence:run", first)
    assert done.json("scope:proof", first)["doubts"] == []
    done.put("bolt.txt", "unreviewed\n")
    assert len(done.faults()) == 2


def test_landed_work_is_not_judged_again(done):
    done.squash()
    done.git("switch", "-c", "next")
    done.put("app.txt", "opens\n")
    done.ok("scope:rename", done.name, "2026-01-01-latch")
    assert done.faults() == []


def test_an_acceptance_command_that_a_merge_adds_to_landed_work_is_run(repo):
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    clone = repo.clone("clone")
    finish(repo, name)
    clone.ok("scope:edit", name, "--acceptance-command=false")
    pull(clone, repo)
    found = clone.run("check", "--base-ref=FETCH_HEAD", "--json").json["checks"]
    assert [each["message"] for each in found if each["level"] == "error"] == ["acceptance: it exited 1: false"]


def test_work_that_was_reopened_and_completed_again_is_judged_again(done):
    done.squash()
    done.git("switch", "-c", "next")
    done.attempt("scope:reopen", "--reason=Review")
    done.prove()
    assert done.finish().code == 0, done.said
    done.put("app.txt", "opens\n")
    assert done.faults()


def test_the_acceptance_commands_of_running_work_are_run(repo):
    story = Story(repo, acceptance={"commands": [LINE]})
    assert story.faults()[0].startswith("acceptance: it exited 1")
    story.build()
    assert story.faults() == []


def test_a_weaker_policy_needs_a_person(done, person):
    done.set_policy()
    [finding] = done.findings()
    assert any("policy-weakened" in each for each in done.faults())
    done.ok("ledger:acknowledge", finding["id"], "--reason=We trust each other", "--confirm")
    assert done.faults() == []


def test_an_old_definition_from_git_does_not_weaken_the_policy_unseen(done):
    done.git("checkout", "main~", "--", done.file("PROJECT-DEFINITION"))
    assert done.faults()


def test_a_change_cannot_add_the_key_that_signs_its_waiver(repo, person):
    (lead, lead_line), (own, own_line) = ssh_key(repo, "lead"), ssh_key(repo, "own")
    repo.put("signers", lead_line)
    repo.ok("policy:set", "allowedSigners", "signers", "--confirm")
    story = Story(repo)
    story.put("signers", lead_line + own_line)
    waive = ("evidence:waive", story.name, "--item=1", "--disposition=waived", "--confirm")
    story.ok(*waive, "--reason=Mine", "--key", own)
    story.ok("scope:complete", story.name)
    assert "not signed by a signer whom the base allows" in story.faults()[0]
    story.ok(*waive, "--reason=Agreed", "--key", lead)
    assert story.faults() == []


def test_it_needs_its_base(done):
    assert done.refused("check", "--base-ref=nowhere", exit_code=2)["code"] == "no-such-ref"
    shallow = done.clone("shallow", "--no-local", "--depth=1", "--no-single-branch")
    assert shallow.refused("check", "--base-ref=origin/main", exit_code=2)["code"] == "no-merge-base"


def test_under_github_actions_it_annotates_and_sums_up(repo, monkeypatch, tmp_path):
    story = Story(repo, acceptance={"commands": ["printf '100%%\\n::notice::<b>a|b'; false"]})
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary := tmp_path / "summary.md"))
    first, *lines = story.run("check").out.splitlines()
    [annotation] = lines[lines.index(f"::{first.removeprefix('::stop-commands::')}::") + 1 :]
    assert annotation.startswith(f"::error file=xbrief/active/{story.name}.xbrief.json,title=xledger check::acceptance")
    assert "%0A  | 100%25%0A" in annotation
    assert "FAIL: 1 error" in summary.read_text() and "<b>" not in summary.read_text().replace("\\<", "")


@pytest.mark.parametrize("is_committed", [False, True])
def test_it_can_be_repeated_though_the_test_writes_a_report(repo, is_committed):
    story = Story(repo, strict=True)
    story.build()
    story.prove(f"echo $$ > out.xml; {LINE}")
    story.finish()
    if is_committed:
        story.commit()
    before = story.tree()
    assert (story.faults(), story.faults(), story.tree(), story.proof()["doubts"]) == ([], [], before, [])


def test_a_command_that_is_swapped_needs_another_review_and_shows_in_the_proof(done):
    done.prove("false")
    done.prove("true")
    assert "has not seen the command for item 1" in done.faults()[0]
    assert not done.proof()["proven"]
    assert "given up, since it exited 1: false" in done.ok("scope:proof", done.name).out
    done.reviewed()
    assert done.faults() == []


def test_it_warns_of_a_failed_review_that_the_change_lacks(done):
    done.worktree("review").review(done.name, "api|app.txt|It jams", flags=["--actor=other"])
    assert "has failed since" in done.faults(level="warning")[0]


@pytest.mark.parametrize(("verb", "warns"), [("remove --reason=No", True), ("cancel", True), ("rename latch", False)])
def test_it_warns_of_accepted_work_that_is_dropped(repo, verb, warns):
    story = Story(repo)
    assert story.attempt(*f"scope:{verb}".split()).code == 0
    assert story.faults(level="warning") == ["this accepted work is dropped by the change"] * warns


def file_with(story, text):
    return next(each for each in story.event_files() if text in each.read_bytes())


def test_a_database_that_has_a_missing_run_does_not_fill_it_in(done):
    assert done.faults() == []
    file_with(done, b'"evidence.ran"').unlink()
    done.commit()
    assert any("later events of review/" in each for each in done.faults())
    assert done.clone("fresh").run("check", "--base-ref=origin/main").code == 1


def test_a_failed_review_cannot_be_deleted_by_a_later_commit(done):
    done.reviewed("It leaks")
    done.commit()
    file_with(done, b"It leaks").unlink()
    done.commit()
    found = done.clone("fresh").run("check", "--base-ref=origin/main", "--json").json["checks"]
    [error] = (each for each in found if each["level"] == "error")
    assert error["message"] == DELETES
    done.git(*error["fix"].partition(": git ")[2].split())
    assert [each for each in done.faults() if "deletes" in each] == []
    assert any("completion does not hold" in each for each in done.faults())


def test_work_that_was_started_on_another_branch_of_this_worktree_sets_no_file_scope(repo):
    story = Story(repo, metadata={"swarm": {"file_scope": ["app.txt"]}})
    story.commit()
    story.git("switch", "-c", "notes", "main")
    story.put("NOTES.md", "Words\n")
    assert story.faults() == []


def lose_in_a_merge_commit(story):
    story.on_main("other.txt", "")
    story.git("merge", "--no-commit", "main")
    file_with(story, b"It leaks").unlink()
    story.commit()


def lose_by_keeping_our_side(story):
    story.git("branch", "review")
    story.git("reset", "--hard", "HEAD~")
    story.git("merge", "--no-ff", "--strategy=ours", "--no-edit", "review")


@pytest.mark.parametrize("lose", [lose_in_a_merge_commit, lose_by_keeping_our_side])
def test_a_failed_review_cannot_be_lost_in_a_merge(done, lose):
    done.reviewed("It leaks")
    done.commit()
    lose(done)
    found = done.clone("fresh").run("check", "--base-ref=origin/main", "--json").json["checks"]
    assert [each["message"] for each in found if each["level"] == "error"] == [DELETES]


@pytest.mark.parametrize(("findings", "faults"), [(["It leaks"], [DELETES]), ([], [])])
def test_a_failed_review_cannot_be_deleted_ahead_of_the_change_that_completes(repo, findings, faults):
    story = Story(repo, strict=True)
    story.build()
    story.prove()
    story.commit()
    story.reviewed(*findings)
    story.commit()
    story.git("revert", "--no-edit", "HEAD")
    assert story.faults() == faults


def test_a_database_that_knows_a_scope_does_not_fill_in_all_its_event_files(repo):
    repo.commit()
    repo.create("Lost")
    repo.commit()
    repo.ok("check")
    repo.git("rm", *repo.git("diff", "--name-only", "HEAD~", "--", ".xledger").split())
    repo.commit()
    assert [each.run("check").code for each in (repo, repo.clone("fresh"))] == [1, 1]
    repo.ok("ledger:record")
    repo.commit()
    assert [each.run("check").code for each in (repo, repo.clone("mended"))] == [0, 0]


def test_a_database_does_not_stand_in_for_the_whole_folder_of_event_files(repo):
    repo.commit()
    repo.ok("check")
    repo.git("rm", "-r", ".xledger")
    repo.commit()
    assert repo.run("check").code == 1
    repo.ok("ledger:record")
    repo.commit()
    repo.clone("mended").ok("check")


def test_a_change_may_mend_an_event_file_that_was_mangled_on_main(done):
    done.squash()
    sound = (path := file_with(done, b'"scope.completed"')).read_bytes()
    path.write_bytes(sound.replace(b"bot", b"bit"))
    done.commit()
    done.git("switch", "-c", "mend")
    path.write_bytes(b"")
    assert "this event file was altered" in done.faults()
    path.write_bytes(sound)
    done.commit()
    assert done.faults() == []
    done.clone("fresh").ok("check", "--base-ref=origin/main")
