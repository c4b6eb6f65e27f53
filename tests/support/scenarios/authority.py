"""Grants, the UAT lock, escalations, policy and behavioural events."""

from tests.support.scenarios.stage import prepares

RELEASE = "authz:grant --template release-publish --target 1.4.0 --confirm"
START_UAT = "authz:uat-start --campaign july --note Checkout --confirm"
ESCALATION = "escalation:file --type question --title Which --context docs/regions.md"


def _every_binding(stage):
    stage.scope()
    stage.put("stories.json", {})
    return (
        "--template finish-loop --surfaces src --cohort fixes --plan-ref plan --repo octo/app --branch work"
        " --stories pay --issues 412 --single-use --parent rate-limit --draft stories.json --confirm"
    )


@prepares("authz:grant")
def grant(stage):
    stage.example()
    stage.see("every binding", _every_binding(stage))
    stage.keep("person-required", stage.spawn(stage.verb, "--operations=push", "--confirm", "--json"))
    stage.do(START_UAT)
    stage.see("authz-uat-deny", "--operations push --confirm")


@prepares("authz:revoke")
def revoke(stage):
    stage.example({"grant-20260701120000-3fa85f": stage.do(f"authz:grant {_every_binding(stage)}")["id"]})
    spent = stage.do(f"{RELEASE} --single-use")["id"]
    stage.do("authz:check --operation release-publish --target 1.4.0")
    stage.see("a spent grant", f"{spent} --confirm")
    stage.see("grant-not-found", "nothing --confirm")


@prepares("authz:show")
def show(stage):
    stage.do(f"{RELEASE} --single-use", "authz:check --operation release-publish --target 1.4.0")
    stage.do(f"authz:revoke {stage.do(RELEASE)['id']} --confirm")
    key = stage.ssh_key()
    stage.do("policy:set allowedSigners allowed_signers --confirm")
    stage.do(f"authz:grant {_every_binding(stage)} --key '{key}'")
    stage.example(shows="activeGrants")
    stage.do(START_UAT, "authz:uat-suspend --confirm")
    stage.see("after a campaign")


@prepares("authz:check")
def check(stage):
    stage.see("with no grant", "--operation merge")
    stage.do(f"{RELEASE} --single-use")
    stage.see("another target", "--operation release-publish --target 2.0.0")
    stage.example(shows="grant")
    stage.see("a spent grant", "--operation release-publish --target 1.4.0")
    stage.do("authz:grant --operations push --expires 1h --confirm")
    stage.clock.advance(hours=2)
    stage.see("an expired grant", "--operation push")
    stage.do(f"authz:revoke {stage.do('authz:grant --operations pr --confirm')['id']} --confirm")
    stage.see("a revoked grant", "--operation pr")
    stage.do("authz:grant --operations edit --confirm", START_UAT)
    stage.see("under UAT", "--operation merge")
    stage.ssh_key()
    stage.do("authz:uat-suspend --confirm", "policy:set allowedSigners allowed_signers --confirm")
    stage.see("an unsigned grant", "--operation edit")


@prepares("authz:uat-start")
def start_uat(stage):
    stage.example()
    stage.see("authz-uat-deny", "--campaign august --confirm")
    stage.do("authz:uat-suspend --confirm")
    stage.see("with a note", "--campaign august --note Checkout --confirm")


@prepares("authz:uat-suspend")
def suspend_uat(stage):
    stage.see("a no-op", "--confirm")
    stage.do(START_UAT)
    stage.example()


@prepares("escalation:file")
def file(stage):
    stage.example()
    stage.see("with context", "--type approval --title Deploy --context docs/plan.md --id one")
    stage.see("escalation-exists", "--type approval --title Deploy --id one")


@prepares("escalation:list")
def list_escalations(stage):
    stage.do(f"{ESCALATION} --id one", ESCALATION, "escalation:resolve one --decision answered --answer A --note N")
    stage.example()
    stage.see("resolved ones too")


@prepares("escalation:resolve")
def resolve(stage):
    stage.example({"esc-20260701120000-3fa85f": (name := stage.do(ESCALATION)["id"])})
    stage.see("escalation-resolved", f"{name} --decision denied")
    stage.see("with a note", f"{stage.do(ESCALATION)['id']} --decision denied --note No")
    stage.see("escalation-not-found", "nothing --decision denied")


@prepares("escalation:batch-approve")
def batch_approve(stage):
    stage.do(ESCALATION, f"{ESCALATION} --dangerous")
    stage.example(shows="approved")
    stage.see("with a note", "--include-dangerous --note Fine")


@prepares("policy:show")
def show_policy(stage):
    stage.example()
    stage.see("every field")
    stage.see("unknown-policy", "--field nothing")


@prepares("policy:set")
def set_policy(stage):
    stage.example()
    stage.see("bad-policy", "wipCap many")
    stage.see("unknown-policy", "nothing 1")
    stage.see("not-confirmed", "allowDirectCommitsToMaster true")


@prepares("policy:enforce-branches")
def enforce_branches(stage):
    stage.do("policy:allow-direct-commits --confirm")
    stage.example()


@prepares("policy:allow-direct-commits", "policy:allow-bot-merge")
def loosen_policy(stage):
    stage.do("policy:set requireHumanMerge true")
    stage.see("not-confirmed")
    stage.example()


@prepares("policy:disable-host-hooks")
def disable_hooks(stage):
    stage.see("not-confirmed", "--host cursor")
    stage.example()


@prepares("lifecycle:event")
def event(stage):
    stage.example()
    stage.see("a signal", "emit value:wip-cap-protect --source test --count 2 --cap 1")
    interrupted = stage.see("an interruption", "emit session:interrupted --reason other --session-id ann")
    stage.see("a resumption", "emit session:resumed --session-id ann --interrupted-id", interrupted["id"])
    stage.see("unknown-event", "emit nothing")
    stage.see("bad-event", "emit plan:approved")


@prepares("policy:preset")
def preset(stage):
    stage.example(shows="changed")
