"""Grants, the UAT lock, escalations and policy."""

import pytest

from tests.support.world import at_a_terminal, posix_only

GRANT = ("authz:grant", "--operations=merge", "--confirm")


def denial(world, *args):
    return world.refused("authz:check", *args)["code"].removeprefix("authz-")


@posix_only
def test_only_a_person_at_a_terminal_grants(world):
    for refused in (
        world.spawn(*GRANT, stdin=b"mint\n"),
        at_a_terminal(world, *GRANT[:-1]),
        at_a_terminal(world, *GRANT, typed="yes"),
        at_a_terminal(world, *GRANT, env={"CLAUDECODE": "1"}),
        at_a_terminal(world, *GRANT, "--actor=agent:1"),
    ):
        assert refused.code == 2
    assert world.json("authz:show")["allGrants"] == []
    assert at_a_terminal(world, *GRANT).code == 0
    world.ok("authz:check", "--operation=merge")


@pytest.mark.parametrize("args", [["authz:revoke", "g"], ["authz:uat-start", "--campaign=a"], ["authz:uat-suspend"]])
def test_every_change_of_authority_needs_a_person(world, args):
    assert world.refused(*args, "--confirm", exit_code=2)["code"] == "person-required"


def test_a_template_is_bound_to_its_target_and_expires(world, person, clock):
    world.refused("authz:grant", "--template=release-publish", exit_code=2)
    world.ok("authz:grant", "--template=release-publish", "--target=1.4.0")
    world.ok("authz:check", "--operation=release-publish", "--target=v1.4.0")
    assert denial(world, "--operation=release-publish", "--target=1.5.0") == "grant-scope-deny"
    assert denial(world, "--operation=release-cut", "--target=1.4.0") == "grant-missing"
    clock.advance(hours=1)
    assert denial(world, "--operation=release-publish", "--target=1.4.0") == "grant-expired"


def test_a_single_use_grant_is_not_spent_by_a_dry_run(world, person):
    world.ok(*GRANT, "--single-use")
    world.ok("authz:check", "--operation=merge", "--dry-run")
    world.ok("authz:check", "--operation=merge")
    assert denial(world, "--operation=merge") == "grant-single-use-spent"


def test_a_grant_bound_to_content(world, person):
    draft = world.put("draft.json", "{}")
    world.ok(*GRANT, "--draft", draft)
    world.ok("authz:check", "--operation=merge", "--draft", draft)
    assert denial(world, "--operation=merge") == "grant-scope-deny"
    assert denial(world, "--operation=merge", "--draft", world.put("draft.json", "{ }")) == "grant-scope-deny"


def test_a_revoked_grant(world, person):
    world.ok("authz:revoke", world.json(*GRANT)["id"])
    assert denial(world, "--operation=merge") == "grant-revoked"
    assert world.json("authz:show")["activeGrants"] == []


def test_under_uat_only_a_cohorts_grant_counts(world, person, monkeypatch):
    world.ok(*GRANT)
    world.ok("authz:grant", "--operations=push", "--cohort=fixes")
    world.ok("authz:uat-start", "--campaign=july")
    monkeypatch.setenv("DEFT_ALLOW_FINISH_LOOP", "1")
    assert denial(world, "--operation=merge") == "grant-scope-deny"
    world.ok("authz:check", "--operation=push")
    assert world.refused(*GRANT)["code"] == "authz-uat-deny"
    world.ok("authz:uat-suspend")
    world.ok("authz:check", "--operation=pr")


def test_escalations(world):
    for name, *args in (
        ("safe", "--type=cmd_approval"),
        ("risky", "--type=cmd_approval", "--dangerous"),
        ("design", "--type=design_decision"),
    ):
        world.ok("escalation:file", "--id", name, "--title=May I?", *args)
    batch = world.json("escalation:batch-approve")
    assert ([each["id"] for each in batch["approved"]], len(batch["skipped"])) == (["safe"], 2)
    assert world.json("escalation:resolve", "design", "--decision=denied")["resolution"]["decision"] == "denied"
    world.refused("escalation:resolve", "design", "--decision=approved", exit_code=2)
    assert [each["id"] for each in world.json("escalation:list", "--open")] == ["risky"]
    world.refused("escalation:file", "--id=../x", "--type=question", "--title=A", exit_code=2)


def test_policy(world, clock):
    def current(field, *args):
        return world.json("policy:show", "--field", field, *args)["current"]

    clock.advance(days=999)
    world.ok("policy:set", "wip-cap", "3")
    assert (current("wipCap"), current("wipCap", "--as-of=2026-01-01")) == (3, 20)
    for args in (["wipCap", "many"], ["nothing", "1"], ["runtimeAuthority.scopes.push", "1"]):
        world.refused("policy:set", *args, exit_code=2)
    assert not world.json("policy:set", "wipCap", "3")["changed"]
    for args in (["policy:allow-direct-commits"], ["policy:set", "allowDirectCommitsToMaster", "true"]):
        assert world.refused(*args)["code"] == "not-confirmed"
    world.ok("policy:allow-direct-commits", "--confirm")
    world.ok("policy:enforce-branches")
    assert current("allowDirectCommitsToMaster") is False
    world.ok("policy:set", "autoDeployOnMerge", "true")
    assert current("requireHumanMerge") is True
    world.ok("policy:allow-bot-merge", "--confirm")
    assert current("requireHumanMerge") is False
    assert len((world.root / "meta/policy-changes.log").read_text().splitlines()) == 6


def test_a_typing_error_in_the_signers_allows_no_unsigned_grant(world, person):
    world.set_policy(allowedSigners=["signers"])
    assert world.refused("authz:grant", "--operations=edit", "--actor=ann")["code"] == "bad-policy"
