"""Observed evidence: what `evidence:run` and `verify:ac` record, and when it goes stale."""

import sys
from hashlib import sha256

import pytest

from tests.support.proving import CHECK, LINE, TEST, Story
from tests.support.world import posix_only

pytestmark = posix_only


@pytest.fixture
def story(repo):
    return Story(repo)


@pytest.fixture
def proven(story):
    story.build()
    assert story.prove().code == 0
    return story


def run(story, *words):
    return story.run("evidence:run", story.name, "--item=1", "--json", *words)


def test_a_run_is_recorded_with_what_was_seen(story):
    story.build()
    [ran] = run(story, "--", "cat", "app.txt").json["runs"]
    assert (ran["command"], ran["exit_code"], ran["output_tail"].split()) == ("cat app.txt", 0, ["opens", "locks"])
    assert sha256(b"opens\nlocks\n").hexdigest().startswith(ran["output_digest"]) and len(ran["output_digest"]) >= 32
    assert story.plan(story.name)["items"][0]["x-directive/evidence"]["pointer"].endswith(ran["work"]["digest"])


def test_a_failure_is_recorded_exits_1_and_outweighs_an_earlier_pass(proven):
    assert run(proven, "--", "sh", "-c", "echo jammed; exit 3").code == 1
    [item] = proven.proof()["criteria"]
    assert (item["known"], item["runs"][0]["exit_code"], item["runs"][0]["output_tail"]) == ("failed", 3, "jammed")
    assert proven.refused("scope:complete", proven.name)["unmet"][0]["outcome"] == "failed"


def test_a_run_that_takes_too_long_fails(story):
    result = run(story, "--timeout=0.2", "--", "sleep", "30")
    assert (result.code, result.json["runs"][0]["timed_out"]) == (1, True)


def test_a_mistyped_program_is_no_failure_of_the_work(story):
    assert run(story, "--", "no-such-program").json["error"]["code"] == "no-such-program"
    assert story.proof()["criteria"][0]["runs"] == []


def test_the_commands_own_flags_are_left_to_it(story):
    assert story.prove("echo", "--json", "--help").out.startswith("pass item 1: echo --json --help")


def rebase(story):
    story.on_main("other.txt", "other\n")
    story.git("rebase", "main")


def merge(story):
    story.on_main("other.txt", "other\n")
    story.git("merge", "--no-edit", "main")


def squash(story):
    story.commit()
    story.commit()
    story.git("reset", "--soft", "main")
    story.commit()


@pytest.mark.parametrize("move", [Story.commit, rebase, merge, squash, Story.squash])
def test_evidence_survives_what_leaves_the_work_alone(proven, move):
    move(proven)
    proven.ok("scope:complete", proven.name)


@pytest.mark.parametrize(
    "change",
    [
        lambda story: story.put("app.txt", "locks\nmore\n"),
        lambda story: story.put("new.txt", "new\n"),
        lambda story: (story.root / "app.txt").unlink(),
        lambda story: story.git("checkout", "app.txt"),
        lambda story: story.change_item(title="It locks twice"),
        lambda story: story.change_item(**{CHECK: "true"}),
    ],
)
def test_evidence_goes_stale_when_the_work_or_the_criterion_changes(proven, change):
    change(proven)
    error = proven.refused("scope:complete", proven.name)
    assert (error["unmet"][0]["outcome"], error["fix"].split()[1]) == ("stale", "evidence:run")


def test_what_a_test_leaves_behind_makes_no_other_run_stale(repo):
    story = Story(repo, items=["One", "Two"])
    story.prove("echo $$ > one.log")
    story.prove("echo $$ > one.log; echo $$ > two.log", item="2")
    story.ok("scope:complete", story.name)


def test_an_untracked_file_that_changes_during_a_run_fails_it_once(story):
    story.put("out.log", "From a run by hand")
    assert [story.prove("echo $$ > out.log").code for _ in "12"] == [1, 0]


def test_a_command_is_run_again_in_its_own_folder(story):
    story.put("api/here.txt", "")
    inner = type(story).__new__(type(story))
    vars(inner).update(vars(story), root=story.root / "api")
    assert inner.prove("test", "-f", "here.txt").code == 0
    assert story.json("evidence:run", story.name)["runs"][0]["folder"] == "api"


def test_planned_checks_are_offered_first_and_run_together(repo):
    name = repo.json(
        "scope:create", "--title=Lock", "--item=One", "--check=true", "--item=Two", "--item=Three", "--check=true"
    )["name"]
    repo.ok("scope:promote", name)
    repo.ok("scope:activate", name)
    assert repo.json("next", name)["action"] == "evidence:run"
    assert repo.refused("scope:complete", name)["fix"].startswith(f"xledger evidence:run {name} --item 1\n")
    done = repo.json("evidence:run", name)
    assert (done["evidence"], done["unmet"], len(done["runs"])) == (["1", "3"], ["2"], 1)


def test_a_check_that_is_not_text_is_invalid(story):
    story.change_item(**{CHECK: list(TEST)})
    assert "must be one line for a shell" in story.run("xbrief:validate").out


def test_an_acceptance_run_names_the_content_that_was_tested(repo):
    story = Story(repo, acceptance={"commands": [LINE]})
    story.build()
    tested = story.json("verify:ac", story.name)["tested"]
    [item] = story.proof()["criteria"]
    assert (item["known"], item["record"]["pointer"]) == ("observed", f"verify:ac@{tested}")
    assert item["runs"][0]["work"]["digest"] == tested


def test_several_items_get_the_same_record(repo):
    story = Story(repo, items=["One", "Two"])
    assert (
        story.json("evidence:record", story.name, "--item=1", "--item=2", "--kind=test", "--pointer=p")["unmet"] == []
    )


@pytest.mark.parametrize(
    ("printed", "secret"),
    [
        ("token ghp_" + "a1" * 18, "a1" * 18),
        ("key AKIA" + "Q7" * 8, "Q7" * 8),
        ("postgres://app:hunter2hunter2@db/app", "hunter2hunter2"),
        ("Authorization: Bearer abcdef0123456789abcdef", "abcdef0123456789abcdef"),
        ("password=correct-horse-battery", "correct-horse-battery"),
        ("the variable holds plain-looking-words", "plain-looking-words"),
    ],
)
def test_secrets_reach_neither_the_ledger_nor_the_event_files(story, monkeypatch, tmp_path, printed, secret):
    monkeypatch.setenv("DEPLOY_TOKEN", "plain-looking-words")
    (tmp_path / "output").write_text(f"before\n{printed}\nafter\n")
    [ran] = run(story, "--", "cat", tmp_path / "output").json["runs"]
    assert ran["output_tail"].startswith("before") and ran["output_tail"].endswith("after")
    assert secret not in story.ok("ledger:export").out
    assert not any(secret.encode() in content for content in story.tree().values())


def test_a_secret_that_got_through_can_be_redacted(story, person):
    story.prove("echo", "rosebud-the-sledge")
    story.ok("ledger:redact", story.proof()["criteria"][0]["runs"][0]["event"], "--reason=Secret", "--confirm")
    assert not any(b"rosebud" in content for content in story.tree().values())
    story.commit()
    clone = story.clone("clone")
    clone.ok("ledger:verify")
    assert clone.json("scope:proof", story.name)["criteria"][0]["known"] == "observed"


def test_a_test_that_failed_before_the_work_is_recorded_so(story):
    story.build()
    story.put("tests/lock.sh", LINE)
    [ran] = run(story, "--fails-before", "--", "sh", "tests/lock.sh").json["runs"]
    before = {"commit": story.git("rev-parse", "main"), "exit_code": 1, "test_files": ["tests/lock.sh"]}
    assert (ran["passed"], ran["fails_before"]) == (True, before)
    assert len(story.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize("script", ["tests/lock.py", "verify.py"])
def test_a_new_test_does_not_count_as_failing_only_because_it_is_new(story, script):
    story.build()
    story.put(script, "pass\n")
    assert "also passed before" in run(story, "--fails-before", "--", sys.executable, script).json["runs"][0]["failure"]


def test_a_named_test_whose_file_was_not_laid_over_did_not_fail_before(story):
    story.put("g.xml", '<testsuites><testcase name="g"/></testsuites>')
    flags = ("--fails-before", "--junit=out.xml", "--test=g", "--", "cp", "g.xml", "out.xml")
    [ran] = run(story, *flags).json["runs"]
    assert ran["tests"] == [{"name": "g", "result": "passed"}] and "the test did not run" in ran["failure"]


def test_the_flags_of_a_planned_check_are_kept_until_its_command_is_given(story):
    story.change_item(**{CHECK: "true"})
    story.attempt("evidence:run", "--fails-before")
    assert "To drop them" in story.attempt("evidence:run").out
    assert story.prove("true").code == story.attempt("evidence:run").code == 0


def test_the_name_of_a_test_is_no_secret(story):
    assert run(story, "--", "echo", "a.py::TestPassword::test_locks").json["runs"][0]["command"].endswith("test_locks")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_run_may_leave_a_file_with_any_name(story):
    assert story.prove(r"touch $(printf 'a\377')").code == 0
    story.ok("scope:complete", story.name)


def test_a_command_that_cannot_be_one(story):
    assert run(story, "--fails-before", "--", " ").code == 2
    story.change_item(**{CHECK: "a\0b"})
    assert run(story).json["runs"][0]["exit_code"] == 127


def test_a_pass_on_a_deleted_branch_goes_with_it(repo):
    name = repo.create("Lock", "It locks")
    repo.commit()
    repo.worktree("idea").ok("evidence:run", name, "--item=1", "--command=true")
    repo.git("worktree", "remove", "--force", "../idea")
    repo.git("branch", "-D", "idea")
    repo.ok("scope:promote", name)
    assert not any(b"evidence.ran" in path.read_bytes() for path in repo.event_files())
