"""`scope:proof`, the strict preset, closing findings, and who did what."""

import json

import pytest
from google.protobuf import json_format
from in_toto_attestation.predicates.test_result.v0 import test_result_pb2
from in_toto_attestation.v1 import statement, statement_pb2
from markdown_it import MarkdownIt

from tests.support.proving import LINE, Story
from tests.support.world import posix_only
from xledger.ledger.lease.owners import host_owner, labelled
from xledger.ledger.policy.defaults import STRICT

pytestmark = posix_only


def in_toto(story):
    """The statement and its predicate, as in-toto's own library reads them."""
    text = story.ok("scope:proof", story.name, "--format=in-toto").out
    statement.Statement.copy_from_pb(parsed := json_format.Parse(text, statement_pb2.Statement())).validate()
    return parsed, json_format.ParseDict(json.loads(text)["predicate"], test_result_pb2.TestResult())


def as_person(monkeypatch, name):
    monkeypatch.setenv("GIT_CONFIG_VALUE_1", name)
    monkeypatch.setenv("GIT_CONFIG_VALUE_2", f"{name.lower()}@example.invalid")


def test_the_proof_of_landed_work_is_whole_in_a_fresh_clone(repo):
    story = Story(repo, strict=True)
    story.do_it_all()
    commit = story.squash()
    story.git("tag", "v1.0")
    story.ok("scope:complete", story.name, "--merge-commit", commit, "--pr=9")
    story.commit()
    clone = story.clone("clone")
    proof = clone.json("scope:proof", story.name)
    assert (proof["proven"], proof["policy"]["preset"], proof["delivery"]["pr"]) == (True, "strict", "9")
    assert ([each["label"] for each in proof["built_by"]], proof["review"]["by"]["label"]) == (["bot"], "rev")
    assert (proof["landed"]["commit"], proof["landed"]["release"]) == (commit, "v1.0")
    text = clone.ok("scope:proof", story.name).out
    assert all(each in text for each in ("Proven.", "observed", f"$ {LINE}", commit[:12], "released in v1.0"))
    parsed, result = in_toto(story)
    assert (parsed.subject[0].digest["gitCommit"], result.result) == (commit, "PASSED")
    assert result.passed_tests == ["item 1 (It locks)"]


def test_the_proof_says_how_each_criterion_is_known(repo, person):
    story = Story(repo, items=["Run", "Said", "Let go", "Failing", "Open"])
    story.prove("true")
    story.state("2")
    story.ok("evidence:waive", story.name, "--item=3", "--disposition=waived", "--reason=No", "--confirm")
    story.prove("false", item="4")
    assert [each["known"] for each in story.proof()["criteria"]] == ["observed", "stated", "waived", "failed", "unmet"]
    result = in_toto(story)[1]
    assert (result.result, len(result.passed_tests), len(result.warned_tests)) == ("FAILED", 1, 2)
    story.build()
    assert story.proof()["criteria"][0]["known"] == "stale"


def test_users_text_stays_text_in_the_markdown(repo):
    story = Story(repo, items=["a | b <img src=x> [c](d) @someone\n# e"])
    story.prove("echo", "<script>|")
    html = MarkdownIt("js-default", {"html": True}).render(story.ok("scope:proof", story.name, "--format=markdown").out)
    assert html.count("<td>") == 3 and not any(each in html for each in ("<img", "<script", "<a ", "@someone", "<h1"))


def test_by_default_a_completion_warns_of_what_is_only_stated_and_a_later_run_mends_it(repo):
    story = Story(repo)
    story.state()
    assert "item 1 (It locks) is only stated" in story.attempt("scope:complete").err
    assert {(e["kind"], e["status"]) for e in story.findings()} == {("unproven", "open"), ("self-evidence", "open")}
    story.build()
    story.prove()
    assert {each["status"] for each in story.findings()} == {"mended"}


def test_the_preset_sets_each_field_and_a_new_project_can_start_with_it(empty):
    empty.ok("init", "--strict")
    assert empty.plan("PROJECT-DEFINITION")["x-directive/policy"] == dict.fromkeys(STRICT, True)
    assert empty.json("ledger:audit")["findings"] == []


@pytest.mark.parametrize("field", STRICT)
def test_under_strict_only_a_person_turns_a_field_off(repo, field, request):
    repo.ok("policy:preset", "strict")
    assert repo.run("policy:set", field, "false", "--confirm", "--json").json["error"]["code"] == "person-required"
    request.getfixturevalue("person")
    repo.ok("policy:set", field, "false", "--confirm")
    assert [each["status"] for each in repo.json("ledger:audit")["findings"]] == ["acknowledged"]


def test_a_person_closes_a_finding_for_every_clone(repo, request):
    story = Story(repo, strict=True)
    story.change_item(title="It locks the door")
    story.build()
    story.prove()
    assert story.finish().code == 1
    [finding] = story.findings()
    acknowledge = ("ledger:acknowledge", finding["id"][:8], "--reason=Clearer", "--confirm")
    assert story.run(*acknowledge, "--json").json["error"]["code"] == "person-required"
    request.getfixturevalue("person")
    story.ok(*acknowledge)
    story.ok("scope:complete", story.name)
    story.commit()
    clone = story.clone("clone")
    [closed] = clone.json("ledger:audit", "--fail-on=any")["findings"]
    assert (closed["status"], closed["acknowledged"]["reason"]) == ("acknowledged", "Clearer")
    clone.ok("check", "--base-ref=origin/main")


def test_a_draft_may_be_reworded_and_anything_may_be_added(repo):
    name = repo.create("Lock", "Rough")
    repo.edit(name, lambda plan: plan["items"][0].update(title="It locks"))
    repo.ok("scope:promote", name)
    repo.edit(name, lambda plan: plan["items"].insert(0, {"title": "It opens", "status": "pending"}))
    assert repo.json("ledger:audit")["findings"] == []


def test_each_persons_waiver_carries_their_git_identity(repo, person, monkeypatch):
    story = Story(repo, items=["One", "Two"])
    for item, name in enumerate(["One", "Other"], 1):
        as_person(monkeypatch, name)
        story.ok("evidence:waive", story.name, f"--item={item}", "--disposition=waived", "--reason=No", "--confirm")
    assert [each["actor"] for each in story.findings()] == [
        "One <one@example.invalid>",
        "Other <other@example.invalid>",
    ]


def test_an_agent_is_shown_and_named_by_a_short_label(repo):
    agent = host_owner("claude", "0199-a-session")
    label, session = labelled(agent), f"--session-id={agent}"
    name = repo.create("Lock", "It locks", then=["promote"])
    token = repo.json("scope:handoff", name, "--to", label)["claim_token"]
    writer = repo.json("scope:claim", name, "--token", token, session)["writer_token"]
    repo.ok("session:start", session)
    repo.ok("scope:activate", name, session, "--writer-token", writer)
    assert f"held by: {label} " in repo.ok("scope:show", name).out and label in repo.ok("occupancy:show").out
    assert repo.json("ledger:log", "--actor", label) == repo.json("ledger:log", "--actor", agent) != []
    assert repo.review(name, flags=["--actor=lead"])["outcome"] == "passed"
    repo.ok("occupancy:steal", "--occupant", label, "--confirm", "--session-id=other")


def test_the_proof_does_not_vouch_for_a_commit_that_was_not_tested(repo):
    story = Story(repo)
    story.do_it_all()
    story.put("app.txt", "broken\n")
    story.squash()
    assert story.proof()["landed"]["as_tested"] is False
    assert "not exactly what landed" in story.ok("scope:proof", story.name).out
    assert list(in_toto(story)[0].subject[0].digest) == ["xledgerWork"]


def test_work_is_not_called_proven_before_the_review_that_policy_asks_for(repo):
    story = Story(repo, strict=True)
    story.build()
    story.prove()
    assert story.proof()["doubts"] == ["it has had no review, and policy asks for one"]
    story.reviewed()
    assert story.proof()["proven"]


def test_work_in_conflict_is_not_called_proven(repo):
    story = Story(repo)
    story.commit()
    for branch in ("other", "work"):
        story.git("switch", "-C", branch, "work")
        story.ok("scope:edit", story.name, f"--description=From {branch}")
        story.commit()
    story.git("merge", "other", check=False)
    story.run("ledger:rebuild")
    assert "its changes are in conflict" in story.proof()["doubts"]


def test_a_failed_review_asks_first_for_its_findings_to_be_fixed(repo):
    story = Story(repo, strict=True)
    story.build()
    story.prove()
    story.reviewed("It leaks")
    assert story.refused("scope:complete", story.name, "--actor=bot")["fix"].startswith(
        "Address the findings, then have"
    )


def test_whoever_works_on_a_scope_that_another_holds_is_told(repo):
    story = Story(repo)
    story.build()
    told = [story.attempt("next", actor=actor).out for actor in ("bot", "ann")]
    assert ["bot holds" in each for each in told] == [False, True]
    story.prove()
    assert f"bot held {story.name}" in story.attempt("scope:complete", actor="ann").err
    story.ok("scope:undo", story.name)
    assert "held" not in story.attempt("scope:complete").err


def test_a_removal_that_brings_a_completion_back_brings_its_runs(repo):
    story = Story(repo)
    story.commit()
    story.build()
    story.prove()
    story.ok("scope:complete", story.name)
    story.git("add", "-A")
    story.git("reset", "--hard")
    story.ok("scope:remove", story.name, "--reason=Not wanted")
    held = b"".join(each.read_bytes() for each in story.event_files())
    assert (b'"scope.completed"' in held, b'"evidence.ran"' in held) == (True, True)
