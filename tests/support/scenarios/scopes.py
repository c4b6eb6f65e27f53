"""Starting a project, planning work, and moving it through the lifecycle."""

import json

from tests.support.scenarios.stage import RATE_LIMIT, from_issue, prepares
from tests.support.world import brief

DECISION = "--governing-rule R --alternative A --why-winner W --confidence low --revisit-trigger T"
SEQUENCE = {"entries": [{"id": "412", "kind": "issue", "title": "Lock-out", "issue": 412}, {"id": "b", "kind": "task"}]}


@prepares("init", fixture="empty")
def init(stage):
    stage.example(shows="events")
    stage.untidy()
    stage.put("xbrief/active/Misplaced.xbrief.json", brief())
    stage.put("agents/roadmaps/plan.md", "## Phase 1\n- [ ] One\n")
    stage.put("xbrief/decisions/2026-01-01-old.decision.json", {"id": "old", "decision": "Old"})
    stage.see("adopting", "--agents-md")
    stage.see("no-history", "--from-git")


def see_every_file_state(stage, flags=""):
    stage.ok("plan-sequence:set", "--from-json", json.dumps(SEQUENCE))
    (stage.root / ".deft/plan-sequence.json").unlink()
    stage.see("a stale file", flags)
    edited, moved, ahead, missing, promoted = (stage.scope(title=title) for title in "ABCDE")
    old_path, old_text = stage.file(promoted), stage.file(promoted).read_bytes()
    stage.commit()
    lagging = stage.worktree("lagging")
    stage.ok("scope:promote", promoted)
    stage.see("a worktree that is behind", flags, "--project-root", lagging.root)
    stage.see("a missing ancestor", flags, "--project-root", stage.lose_an_ancestor(stage.scope(title="F")).root)
    stage.put(old_path, old_text)
    stage.edit(edited, title="Edited")
    stage.move(moved, "cancelled")
    stage.edit(ahead, status="pending")
    stage.move(ahead, "pending")
    stage.file(missing).unlink()
    stage.plant_a_damaged_event_file()
    stage.untidy()
    stage.see("files that differ", flags)


@prepares("status", fixture="repo")
def status(stage):
    stage.conflict()
    stage.example()
    see_every_file_state(stage)
    stage.see("the past", "--as-of 2026-07-01")
    stage.see("no-such-folder", "--project-root nowhere")
    stage.put(stage.database, "Not a database\n" * 100)
    stage.see("store-damaged")


@prepares("migrate:xbrief", fixture="empty")
def migrate(stage):
    stage.git("init")
    stage.see("no-ledger")
    stage.put("vbrief/proposed/2026-01-01-a.vbrief.json", {"vBRIEFInfo": {"version": "0.6"}, "plan": brief()["plan"]})
    stage.put("vbrief/notes.txt", "Mine")
    stage.do("init")
    stage.see("dirty-tree")
    stage.commit()
    stage.see("a dry run", "--dry-run")
    stage.example(shows="migrated")


@prepares("verbs", fixture="empty")
def verbs(stage):
    stage.example()
    stage.keep("unknown-verb", stage.run("scope:promot", "--json"))
    stage.keep("verb-not-offered", stage.run("packs:render", "--json"))


@prepares("scope:create")
def create(stage):
    stage.example()
    stage.see("scope-not-found", "--title A --parent nothing")
    stage.do("session:start --session-id ann")
    stage.see("lease-held", "--title A")


@prepares("scope:list")
def list_scopes(stage):
    stage.scope("pending", tags=["security"], id="rate", metadata={"rank": 1})
    stage.example()


@prepares("scope:show", fixture="repo")
def show(stage):
    stage.conflict(title="Disputed")
    stage.see("a conflict", "disputed")
    stage.scope(title="Basket")
    stage.scope(title="Checkout")
    stage.do(
        "scope:create --title Rate-limit --item One --item Two --tag security --parent checkout",
        "scope:create --title Lock-out --parent rate-limit",
        "scope:promote rate-limit --reason Due",
        "scope:activate rate-limit --session-id ann",
        "scope:depend rate-limit basket",
    )
    stage.example()
    key = stage.ssh_key()
    stage.do(
        "policy:set allowedSigners allowed_signers --confirm",
        f"evidence:waive rate-limit --item 1 --disposition waived --reason No --confirm --key '{key}'",
    )
    stage.see("a signed waiver", "rate-limit")
    stage.see("scope-not-found", "nothing")
    stage.see("scope-ambiguous", "2026-07")
    stage.untidy()
    stage.see("unreadable", "broken")


@prepares("scope:depend")
def depend(stage):
    stage.scope(title="Checkout")
    stage.scope(title="Basket")
    stage.example()
    stage.see("a no-op", "checkout --on basket")
    stage.see("dependency-cycle", "basket --on checkout")


@prepares("scope:decompose")
def decompose(stage):
    stage.scope("pending", "Checkout")
    stage.put("stories.json", {"stories": [{"id": "pay", "title": "Pay", "items": ["It pays"]}]})
    stage.example(shows="children")
    stage.see("bad-draft", "checkout --draft", stage.put("empty.json", {}))
    stage.see("with no grant", "checkout --draft stories.json")
    stage.do("authz:grant --parent checkout --draft stories.json --confirm")
    stage.see("with a grant", "checkout --draft stories.json")


@prepares("plan-sequence:set")
def set_sequence(stage):
    stage.put("sequence.json", SEQUENCE)
    stage.example()
    stage.see("bad-sequence", "--from-json {}")


@prepares("plan-sequence:current", "plan-sequence:advance")
def follow_sequence(stage):
    stage.see("missing")
    stage.ok("plan-sequence:set", "--from-json", json.dumps({"entries": SEQUENCE["entries"][:1] * 2}))
    stage.example(shows="current")
    stage.do("plan-sequence:advance", "plan-sequence:advance")
    stage.see("after the last entry")


@prepares("plan-sequence:clear")
def clear_sequence(stage):
    stage.ok("plan-sequence:set", "--from-json", json.dumps(SEQUENCE))
    stage.example(shows="cleared")
    stage.see("a no-op")


@prepares("verify:plan-sequence")
def verify_sequence(stage):
    stage.see("missing", "--target-kind issue --target 412")
    stage.ok("plan-sequence:set", "--from-json", json.dumps(SEQUENCE))
    stage.example()
    stage.see("mismatch", "--target-kind issue --target 7")
    stage.see("kind-mismatch", "--target-kind pr --target 412")
    stage.scope("cancelled", **from_issue())
    stage.see("terminal-lifecycle", "--target-kind issue --target 412")
    stage.do("plan-sequence:advance", "plan-sequence:advance")
    stage.see("exhausted", "--target-kind issue --target 412")


def _fullest_decision(stage):
    """The flags of a decision that has every field, and supersedes `use-sqlite`."""
    stage.scope()
    stage.put("body.json", {"alternativesConsidered": [{"option": "Files", "whyNot": "No locks"}]})
    return (
        "--decision 'Keep SQLite' --governing-rule R --governing-path AGENTS.md --governing-rfc MUST --why-winner W"
        " --confidence low --revisit-trigger T --scope rate-limit --related-issue 412 --tag store"
        " --supersedes use-sqlite --body-file body.json"
    )


@prepares("decision:write")
def write_decision(stage):
    stage.example()
    stage.see("every field", _fullest_decision(stage))
    stage.see("bad-decision", "--decision Bare")
    stage.see("decision-not-found", f"--decision A {DECISION} --supersedes nothing")
    stage.see("superseded", f"--decision A {DECISION} --supersedes use-sqlite")


@prepares("decision:list")
def list_decisions(stage):
    stage.do(f"decision:write --decision 'Use SQLite' {DECISION}", f"decision:write {_fullest_decision(stage)}")
    stage.example()


@prepares("next")
def next_action(stage):
    stage.see("with nothing to do")
    stage.scope("pending")
    stage.example(shows="claimed")
    stage.scope("pending", "Egg", metadata={"dependencies": ["2026-07-01-hen"]})
    stage.scope("pending", "Hen", metadata={"dependencies": ["2026-07-01-egg"]})
    stage.see("waiting in a cycle", "--claim")
    stage.see("dependency-unmet", "egg --claim")


@prepares("scope:promote", fixture="repo")
def promote(stage):
    stage.conflict(title="Disputed")
    stage.see("conflict", "disputed")
    stage.see("ancestor-missing", "orphan --project-root", stage.lose_an_ancestor(stage.scope(title="Orphan")).root)
    stage.scope()
    stage.example()
    stage.see("scope-not-found", "nothing")
    stage.scope(title="Basket")
    stage.scope("cancelled", "Dropped")
    stage.see("wrong-folder", "dropped")
    stage.see("a batch", "--batch basket dropped")
    stage.scope(title="Lock-out", **from_issue())
    stage.see("not-accepted", "--from-issue 412 --repo octo/app --strict")
    stage.do("policy:set wipCap 1")
    stage.see("wip-cap", "lock-out")
    stage.see("over the cap, from an issue", "--from-issue 412 --repo octo/app --force")
    stage.untidy()
    stage.see("unreadable", "broken")
    stage.do("session:start --session-id ann")
    stage.see("lease-held", "rate-limit")


@prepares("scope:activate")
def activate(stage):
    stage.scope("pending")
    stage.example()
    stage.see("effort-xl", stage.add("huge", "pending", items=[{"title": "All", "status": "pending", "effort": "XL"}]))
    stage.scope(title="Basket")
    stage.see("wrong-folder", "basket")
    stage.scope("pending", "Egg", metadata={"dependencies": ["2026-07-01-hen"]})
    stage.scope("pending", "Hen", metadata={"dependencies": ["2026-07-01-egg"]})
    stage.see("dependency-unmet", "egg")
    stage.untidy()
    stage.see("unreadable", "broken")
    stage.do("scope:create --title Task --parent basket", "scope:promote task")
    stage.do("policy:set requireMilestoneAuthorization true")
    stage.see("not-authorized", "task")
    stage.do("session:start --session-id ann")
    stage.see("lease-held", "rate-limit")


@prepares("scope:complete")
def complete(stage):
    stage.scope("running")
    stage.see("evidence-missing", "rate-limit")
    stage.do("evidence:record rate-limit --item 1 --kind test --pointer tests/test_login.py")
    stage.example()
    stage.scope("running", "Failing", items=(), acceptance={"commands": ["false"]})
    stage.run("verify:ac", "failing")
    stage.see("acceptance-stale", "failing")
    stage.scope("pending", "Basket", items=())
    stage.see("wrong-folder", "basket")
    stage.do("scope:activate basket", "policy:set requireReview true")
    stage.see("review-missing", "basket")
    stage.review("basket", unreviewed=["api"])
    stage.see("review-unverified", "basket")
    stage.review("basket", "api|a.py|Wrong")
    stage.see("review-failed", "basket")
    stage.review("basket")
    stage.edit("2026-07-01-basket", narratives={"Overview": "More"})
    stage.see("review-stale", "basket")


@prepares("scope:fail", "scope:block", "scope:unblock", "scope:restore")
def move(stage):
    stage.scope({"scope:unblock": "blocked", "scope:restore": "cancelled"}.get(stage.verb, "running"))
    stage.example()
    stage.see("a repeat", "rate-limit")
    stage.scope("pending", "Basket")
    stage.see("wrong-folder", "basket")


@prepares("scope:cancel")
def cancel(stage):
    stage.scope()
    stage.example()
    stage.see("a no-op", "rate-limit")


@prepares("scope:rename")
def rename(stage):
    stage.scope()
    stage.example()
    stage.see("a no-op", "throttle-the-api throttle-the-api")
    stage.scope(title="Basket")
    stage.see("name-taken", "basket throttle-the-api")
    stage.see("bad-usage", "basket ...")


@prepares("scope:remove")
def remove(stage):
    stage.scope()
    stage.example()
    stage.see("scope-not-found", "rate-limit --reason Again")


@prepares("scope:reopen")
def reopen(stage):
    stage.finish(stage.scope("running"))
    stage.example()
    stage.see("wrong-folder", "rate-limit --reason Again")
    stage.scope("cancelled", "Basket")
    stage.do("policy:set wipCap 1")
    stage.see("wip-cap", "basket --to pending --reason Wanted")
    stage.see("over the cap", "basket --to pending --reason Wanted --force")


@prepares("scope:demote", fixture="repo")
def demote(stage):
    stage.scope("pending")
    stage.clock.advance(days=31)
    stage.example(shows="moved")
    stage.do("scope:promote rate-limit")
    stage.see("one scope", "rate-limit")
    stage.do("scope:cancel rate-limit")
    stage.see("wrong-folder", "rate-limit")
    stage.conflict("pending", "Disputed")
    stage.see("a batch that skips one", "--batch --older-than-days 0")


@prepares("evidence:record")
def record_evidence(stage):
    stage.scope("running", items=("One", "Two"))
    stage.example()
    stage.see("item-not-found", "rate-limit --item 9 --kind test --pointer p")
    stage.ok("scope:claim", "rate-limit", "--token", stage.do("scope:handoff rate-limit")["claim_token"])
    stage.see("writer-token", "rate-limit --item 2 --kind test --pointer p")


@prepares("evidence:waive")
def waive(stage):
    stage.scope("running", items=("One", "Two"))
    stage.example()
    words = [RATE_LIMIT, "--item=1", "--disposition=waived", "--reason=No", "--confirm"]
    stage.keep("person-required", stage.spawn(stage.verb, *words, "--json"))
    stage.ssh_key()
    stage.do("policy:set allowedSigners allowed_signers --confirm")
    stage.see("signature-required", "", *words)


@prepares("scope:undo")
def undo(stage):
    stage.see("nothing-to-undo", "--latest")
    stage.scope("pending")
    stage.example(shows="undone")
    stage.see("a dry run", "--latest --dry-run")
    events = stage.do("scope:show rate-limit")["events"]
    stage.see("not-undoable", events[0]["id"])
    promoted = stage.do("scope:promote rate-limit")["event"]
    stage.do("scope:activate rate-limit")
    stage.see("undo-overtaken", promoted)
    stage.finish("rate-limit")
    [undone] = stage.do("scope:undo rate-limit")["undone"]
    stage.edit(RATE_LIMIT, items=[{"title": "New", "status": "pending"}])
    stage.see("evidence-missing", undone["event"])


@prepares("evidence:run", fixture="repo")
def run_evidence(stage):
    stage.scope("running", items=("One", "Two"))
    stage.see("no-checks", "rate-limit")
    stage.example(shows="evidence")
    stage.see("a failure", "rate-limit --item 2 --command false")


@prepares("scope:proof", fixture="repo")
def proof(stage):
    stage.scope("running")
    stage.do("evidence:run rate-limit --item 1 --command true")
    stage.review("rate-limit")
    stage.do("scope:complete rate-limit --pr 9")
    stage.commit()
    stage.example(shows="criteria")
