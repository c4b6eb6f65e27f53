"""Closing keywords, checks, reviews, the watch, monitors and legs, with no forge."""

from datetime import UTC, datetime, timedelta

import pytest

from xledger.ledger.formats.issues import Ref, Repo, host_of, ref_of, repo_of
from xledger.ledger.formats.pulls import CheckRun, Comment, Pull, PullReview
from xledger.ledger.pull import checks, closing, legs, monitor, readiness
from xledger.ledger.pull.checks import Ci
from xledger.ledger.pull.readiness import Readiness, Recorded
from xledger.ledger.review.events import ReviewRecorded

NOW = datetime(2026, 7, 1, 12, tzinfo=UTC)
HEAD, OLDER = "a" * 40, "b" * 40


@pytest.mark.parametrize(
    ("text", "ref"),
    [
        ("https://GitHub.com/Octo/App/issues/7#issuecomment-1", Ref("octo/app", 7, "github.com")),
        ("https://api.github.com/repos/octo/app/issues/7", Ref("octo/app", 7, "github.com")),
        ("https://git.example:8443/api/v3/repos/octo/app/pulls/7", Ref("octo/app", 7, "git.example")),
        ("https://example.org/gitea/octo/app/issues/7", Ref("octo/app", 7, "example.org")),
        ("https://gitlab.com/octo/app/-/issues/7", Ref("octo/app", 7, "gitlab.com")),
        ("octo/app#7", Ref("octo/app", 7)),
        ("#0", None),
    ],
)
def test_a_reference_keeps_its_host(text, ref):
    assert ref_of(text) == ref


def test_a_repository_is_named_as_for_gh():
    assert [repo_of(each) for each in ("Octo/App", "git.example/octo/app", "https://github.com/octo/app.git", "x")] == [
        *(Repo("octo/app"), Repo("octo/app", "git.example"), Repo("octo/app", "github.com"), None)
    ]
    assert {host_of(each) for each in ("git@github.com:a/b", "ssh://git@ssh.github.com:443/a/b")} == {"github.com"}


@pytest.mark.parametrize(
    "keyword", ["close", "closes", "closed", "fix", "fixes", "fixed", "resolve", "resolves", "resolved", "CLOSES"]
)
@pytest.mark.parametrize(
    "form",
    [
        *("{} #7", "{}: #7", "{}:#7", "{}\n#7", "{} octo/app#7", "{} GH-7", "**{}** #7", "({} #7)"),
        *("{} https://github.com/octo/app/issues/7", "{} [#7](https://github.com/octo/app/issues/7)"),
    ],
)
def test_every_form_that_closes_an_issue(keyword, form):
    text = form.format(keyword)
    assert [(each.issue.number, each.kind) for each in closing.hits(text)] == [(7, "intent")]
    assert list(closing.hits(closing.disarmed(text))) == []


@pytest.mark.parametrize("text", ["prefix #7", "fixing #7", "Refs #7", "fixes 7", "fixes the bug in #7", "fix #7a"])
def test_what_closes_nothing(text):
    assert list(closing.hits(text)) == []


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("```\nnot fixes #7\n```", "code-block"),
        ("```\n```\nFixes #7", "intent"),
        ("> not fixes #7", "blockquote"),
        ("This doesn\u2019t fix #7", "negation"),
        ("WITHOUT closes #7", "negation"),
        ("A note: fixes #7", "intent"),
        ("Landed: not yet\n\nCloses #7", "intent"),
        ('Write "Fixes #7" there', "quotation"),
        ("words such as fixes #7", "example"),
    ],
)
def test_a_mention_that_is_not_meant(text, kind):
    assert [each.kind for each in closing.hits(text)] == [kind]


def test_a_number_allows_only_the_projects_own_issue_and_only_in_its_own_mode():
    hits = list(closing.hits("Fixes #1. Fixes other/repo#1. It does not fix #2."))

    def faults(mode, allowed, known=()):
        return [str(each.issue) for each in closing.faults(hits, mode, allowed, known)]

    assert faults("both", [1]) == ["other/repo#1", "#2"]
    assert (faults("fp", []), faults("fp", [], [2]), faults("intent", [2])) == (["#2"], [], ["#1", "other/repo#1"])


def run(status, conclusion=None, name="test", minutes=0):
    since = (NOW - timedelta(minutes=minutes)).isoformat()
    return CheckRun.of_run({"name": name, "status": status, "conclusion": conclusion, "started_at": since})


@pytest.mark.parametrize(
    ("runs", "state"),
    [
        ([], "ci_never_scheduled"),
        ([run("completed", "success", "Greptile Review"), run("completed", "failure", "lint")], "ci_never_scheduled"),
        ([run("completed", each) for each in ("success", "neutral", "skipped")], "ready"),
        *(([run("completed", each), run("queued")], "ci_failures") for each in ("timed_out", "action_required")),
        ([run("queued", minutes=20), run("completed", "success")], "runner_capacity_stall"),
        ([run("queued", minutes=20), run("in_progress")], "not_ready_yet"),
        ([run("queued", minutes=19), run("completed", "cancelled")], "not_ready_yet"),
        ([run("completed", "cancelled"), run("completed", "success")], "ci_cancelled_no_failover"),
        ([run("completed", "failure", "test (coderabbit)")], "ci_failures"),
        ([CheckRun.of_status({"context": "a", "status": "error"})], "ci_failures"),
        ([CheckRun.of_status({"context": "a", "state": "pending"})], "not_ready_yet"),
    ],
)
def test_what_checks_come_to(runs, state):
    assert checks.judge(runs, NOW, ["lint"], may_be_none=False).state == state
    assert checks.judge(runs, NOW, ["lint"], may_be_none=True).is_green == (state in ("ready", "ci_never_scheduled"))


def pull(head_repo="octo/app", **fields):
    head = {"sha": HEAD, "label": "work", "repo": {"full_name": head_repo}}
    base = {"ref": "main", "repo": {"full_name": "octo/app"}}
    fixed = {"number": 1, "html_url": "", "title": "", "state": "open", "mergeable": True, "user": {"login": "ann"}}
    return Pull.model_validate(fixed | {"head": head, "base": base} | fields)


def review(state, by="bob", commit=HEAD, **fields):
    return PullReview.model_validate({"state": state, "user": {"login": by}, "commit_id": commit} | fields)


def recorded(outcome, *, is_current=True):
    return Recorded("story", ReviewRecorded(outcome=outcome, fault="No verdict", commit=OLDER), is_current)


def judged(reviews=(), own=(), ci="ready", of=None):
    of = of or pull()
    return Readiness(of, readiness.verdict(of, reviews, own), Ci(ci))


@pytest.mark.parametrize(
    ("reviews", "own", "holdout"),
    [
        ([], [], "review"),
        ([review("APPROVED")], [], None),
        ([], [recorded("passed")], None),
        ([review("APPROVED"), review("COMMENTED")], [], None),
        ([review("CHANGES_REQUESTED", commit=OLDER), review("APPROVED")], [], None),
        ([review("APPROVED")], [recorded("failed", is_current=False)], None),
        ([review("APPROVED", commit=OLDER)], [recorded("passed", is_current=False)], "review"),
        ([review("APPROVED", by="ann")], [], "review"),
        ([review("APPROVED", author_association="CONTRIBUTOR")], [], "review"),
        ([review("APPROVED", official=False)], [], "review"),
        ([review("APPROVED", dismissed=True)], [], "review"),
        ([review("APPROVED"), review("DISMISSED")], [], "review"),
        ([review("REQUEST_CHANGES", by="cy", commit=OLDER), review("APPROVED")], [], "review"),
        ([review("APPROVED", user={"login": "actions[bot]", "type": "Bot"})], [], "review"),
        ([review("CHANGES_REQUESTED", author_association="CONTRIBUTOR")], [recorded("passed")], "findings"),
        ([review("CHANGES_REQUESTED")], [recorded("passed")], "findings"),
        ([review("APPROVED")], [recorded("failed")], "findings"),
        ([review("APPROVED")], [recorded("unverified")], "errored"),
    ],
)
def test_which_reviews_count(reviews, own, holdout):
    assert judged(reviews, own).holdout == holdout


def test_a_forks_own_record_of_a_pass_counts_for_nothing():
    fork = pull("eve/app")
    assert (judged([], [recorded("passed")], of=fork).holdout, judged([review("APPROVED")], of=fork).holdout) == (
        "review",
        None,
    )


@pytest.mark.parametrize(
    ("look", "words"),
    [
        (judged([review("APPROVED")]), ["CLEAN"] * 3),
        (judged([review("CHANGES_REQUESTED")], ci="not_ready_yet"), ["NEW_P0_P1"] * 3),
        (judged([review("APPROVED")], ci="ci_failures"), [None, None, "CI_BLOCKED"]),
        (judged(ci="ci_never_scheduled"), [None, None, "CI_NEVER_SCHEDULED"]),
        (judged([review("APPROVED")], of=pull(draft=True)), [None, None, "STALL"]),
        (judged([review("APPROVED")], ci="not_ready_yet"), [None] * 3),
        (judged([review("APPROVED", commit=OLDER)]), [None] * 3),
    ],
)
def test_when_a_watch_ends(look, words):
    assert [readiness.final_word([look] * count) for count in (1, 2, 3)] == words


def comment(number, lease, association="MEMBER"):
    body = lease if isinstance(lease, str) else lease.block()
    return Comment.model_validate({"id": number, "body": body, "author_association": association})


def test_the_earliest_live_comment_of_the_team_holds_the_review():
    def lease(agent, head=None, minutes_ago=0):
        return monitor.new("ann", agent, head, "cursor-task", NOW - timedelta(minutes=minutes_ago))

    comments = [
        comment(9, lease("later").block().replace("\n", "\r\n")),
        comment(1, lease("expired", minutes_ago=30)),
        comment(2, lease("stranger"), "NONE"),
        comment(3, monitor.ended(NOW)),
        comment(4, lease("other-head", OLDER)),
        comment(5, "> " + lease("quoted").block().replace("\n", "\n> ")),
        comment(6, lease("for-ever")._replace(expires_at="2099-01-01T00:00:00Z")),
        comment(7, lease("pass").block().replace("owner: ann", "kind: pass")),
        comment(8, lease("first", HEAD[:7])),
    ]
    assert [each.monitor_agent_id for each in monitor.live(comments, HEAD, NOW)] == ["first", "later"]


def test_a_leg_ends_at_a_merge_if_one_fits_and_else_at_a_commit():
    files = {"start": 0, "a": 1, "merge": 2, "b": 3, "huge": 20, "c": 21, "tip": 22}
    commits = [legs.Commit(name, name == "merge") for name in list(files)[1:]]
    found = legs.cut("start", commits, 3, "sync", lambda start, end: files[end] - files[start])
    assert [(each.commit, each.files, each.cut) for each in found] == [
        *(("merge", 2, "merge"), ("b", 1, "commit"), ("huge", 17, "commit"), ("tip", 2, "tip"))
    ]
    assert found[1].branch == "sync/leg-2-b"
