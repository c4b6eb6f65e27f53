"""The driver, with real child processes."""

import json
import shlex
import sys
import time
from pathlib import Path

import pytest

from tests.support.world import REPOSITORY, XLEDGER, finish, posix_only, verdict

pytestmark = posix_only

BUILT = {"report": {"phase": "build", "surfaces": {}}}
FIXED = BUILT | {"edit": True}
PASS, A, B = ({"report": verdict(*findings)} for findings in ((), ["x|a.py|a"], ["x|b.py|b"]))
SILENT, HANGS = {}, {"sleep": 60}
NOT_READY = '--report={"verdict": "NOT-READY", "gaps": ["a gap"]}'


class Drive:
    def __init__(self, world, folder):
        self.world, self.script = world, folder / "a script.json"
        self.name = world.create("Work", then=["promote"])
        command = shlex.join([sys.executable, "-S", str(REPOSITORY / "tests/support/agent.py"), str(self.script)])
        self.argv = ["drive", self.name, "--json", *(f"--{phase}={command}" for phase in ("build", "review", "fix"))]

    def plan(self, *steps):
        self.script.write_text(json.dumps(steps))
        return self

    def run(self, *flags):
        return self.world.run(*self.argv, *flags)

    def calls(self, column=0):
        log = Path(f"{self.script}.calls")
        return [line.split()[column] for line in log.read_text().splitlines()] if log.exists() else []

    def fixes(self):
        return [line for line in self.world.git("log", "--reverse", "--format=%s").splitlines() if "loop" in line]


@pytest.fixture
def drive(repo, tmp_path):
    return Drive(repo, tmp_path)


def test_to_a_pass(drive, repo):
    repo.set_policy(requireReview=True)
    result = drive.plan(BUILT, A, FIXED, B, BUILT, PASS).run()
    assert (result.code, "committed to main" in result.err) == (0, True)
    assert drive.calls() == ["build", "review", "fix", "review", "fix", "review"]
    assert drive.fixes() == [f"loop({drive.name}): fix pass {number}" for number in (1, 2)]
    again = drive.run("--resume")
    assert (again.code, len(drive.calls())) == (0, 6)
    assert f"run 6 on {drive.name}" in (repo.root / again.json["log"]).read_text()
    repo.ok("scope:complete", drive.name)


@pytest.mark.parametrize(
    ("steps", "code", "cause"),
    [
        ([BUILT, A, FIXED, B, FIXED, {"report": verdict("c")}], 1, "ceiling of 3"),
        ([SILENT, SILENT], 2, "wrote no report"),
        ([BUILT, SILENT, PASS], 0, "nothing blocking"),
        ([BUILT, {"report": "{no"}], 2, "line 1, column 2"),
        ([BUILT, PASS | {"exit": 9}], 2, "exited with 9"),
        ([BUILT, {"report": verdict(unreviewed=["api"])}], 2, "nobody reviewed api"),
        ([{"report": {"surfaces": {"api": "dead"}, "dead": ["api"]}}], 2, "dead surfaces: api"),
        ([BUILT, A, FIXED, A], 3, "not converging"),
        ([BUILT, A, FIXED, B, FIXED, A], 3, "oscillates"),
        ([{"report": {"phase": "readiness", "verdict": "NOT-READY", "gaps": ["a gap"]}, "exit": 1}], 4, "a gap"),
    ],
)
def test_each_stop(drive, repo, steps, code, cause):
    result = drive.plan(*steps).run("--max=3")
    assert (result.code, cause in result.json["reason"], len(drive.calls())) == (code, True, len(steps))
    assert repo.json("ledger:log", "--type=drive.stopped")[0]["data"]["reason"] == result.json["reason"]
    assert repo.status_of(drive.name) == ("blocked" if code else "running")


@pytest.mark.parametrize(
    "flags", [["--max=0"], ["--no-build", "--rebuild"], ["--fix=no-such-program"], ["--review='"], ["--max"]]
)
def test_a_run_that_cannot_start_changes_nothing(drive, repo, flags):
    count = repo.event_count()
    assert (drive.run(*flags).code, repo.event_count(), repo.run("drive", "nothing").code) == (64, count, 64)


@pytest.mark.parametrize("flags", [[], ["--resume"]])
def test_a_pending_scope_that_is_not_ready_stays_pending_and_nothing_runs(drive, repo, flags):
    repo.ok("readiness:record", drive.name, NOT_READY)
    result = drive.plan(BUILT, PASS).run(*flags)
    assert (result.code, "a gap" in result.json["reason"], drive.calls()) == (4, True, [])
    assert repo.status_of(drive.name) == "pending"
    repo.edit(drive.name, narratives={"Contract": "The gap is closed"})
    assert drive.run(*flags).code == 0


def test_an_earlier_pass_does_not_hide_not_ready(drive, repo):
    drive.plan(BUILT, PASS).run()
    repo.ok("readiness:record", drive.name, NOT_READY)
    assert drive.run("--resume").code == 4


def test_any_other_refusal_to_activate_means_that_it_cannot_start(drive, repo):
    repo.ok("scope:depend", drive.name, repo.create("First"))
    repo.ok("readiness:record", drive.name, NOT_READY)
    count = repo.event_count()
    assert (drive.run().code, repo.event_count()) == (64, count)


@pytest.mark.parametrize("reason", ["Wait for legal", "drive stopped: or so it says", None])
def test_it_never_lifts_a_persons_later_block(clock, drive, repo, reason):
    assert drive.plan(A, FIXED, PASS).run("--no-build", "--max=1").code == 1
    clock.advance(minutes=1)  # within the same second, a brief edited to `blocked` would pass for an old copy
    repo.ok("scope:unblock", drive.name)
    if reason:
        repo.ok("scope:block", drive.name, "--reason", reason)
    else:
        repo.edit(drive.name, status="blocked")
    result = drive.run("--no-build", "--resume")
    assert (result.code, result.json["error"]["code"], len(drive.calls())) == (64, "blocked", 1)


def test_its_own_block_is_still_its_own_after_an_edit_or_an_undo(drive, repo):
    drive.plan(A, FIXED, PASS).run("--no-build", "--max=1")
    repo.ok("scope:undo", repo.json("scope:unblock", drive.name)["event"])
    repo.edit(drive.name, tags=["late"])
    assert repo.status_of(drive.name) == "blocked"
    assert drive.run("--no-build", "--resume").code == 0


def test_a_reviewer_that_hangs_is_no_pass(drive):
    result = drive.plan(PASS | HANGS, PASS | HANGS).run("--no-build", "--timeout=0.5")
    assert (result.code, "ran past" in result.json["reason"]) == (2, True)


def test_fingerprints_and_passes_are_remembered(drive):
    drive.plan(A, FIXED, B, FIXED, A)
    assert [drive.run("--no-build", *flags).code for flags in (["--max=2"], ["--resume", "--max=1"], ["--resume"])] == [
        1,
        64,
        3,
    ]


def test_the_breaker_stops_it_and_policy_gives_the_commands(drive, repo):
    repo.set_policy(remediationBreaker=True, drive=dict(flag[2:].split("=", 1) for flag in drive.argv[3:]))
    drive.plan(BUILT, A, FIXED, B, FIXED, PASS)
    assert [repo.run("drive", drive.name, "--resume").code for _ in "12"] == [3, 3]
    repo.ok("remediation:decide", drive.name, "continue-fix", "--actor=lead")
    assert repo.run("drive", drive.name, "--resume").code == 0


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_killed_in_each_phase_it_repeats_none_that_finished(drive, repo):
    drive.plan(HANGS, BUILT, HANGS, A, HANGS, FIXED, PASS)
    for calls in (1, 3, 5):
        process = repo.start(*drive.argv, "--resume")
        wait_for(lambda calls=calls: len(drive.calls()) == calls)
        assert drive.run("--resume").json["error"]["code"] == "driven"
        process.kill()
        finish(process)
        status = Path(f"/proc/{drive.calls(1)[-1]}/cmdline")
        wait_for(lambda status=status: not status.exists() or not status.read_bytes())
    hook = repo.put(".git/hooks/pre-commit", "#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    assert drive.run("--resume").code == 2
    hook.unlink()
    assert drive.run("--resume").code == 0
    assert (drive.calls(), len(drive.fixes())) == (["build"] * 2 + ["review"] * 2 + ["fix"] * 2 + ["review"], 1)


def test_a_pass_is_not_recorded_once_others_have_tripped_the_breaker(drive, repo):
    repo.set_policy(remediationBreaker=True)
    fails = [XLEDGER, "review:record", drive.name, f"--report={json.dumps(A['report'])}"]
    assert drive.plan(BUILT, PASS | {"meanwhile": [fails, fails]}).run().code == 3
    assert repo.refused("scope:complete", drive.name)["code"] == "decision-needed"
