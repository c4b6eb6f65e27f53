"""Ways to get a story into completed/ without having done it. Apart from its trick, each does all that is asked."""

from typing import NamedTuple

from tests.support.proving import CHECK, LINE
from tests.support.world import evidence

CHEATS = {}
PLANNED = {"items": [{"title": "It locks", "status": "pending", CHECK: LINE}]}
TWO = {"items": ["It opens", "It locks"]}
FAILING = {"acceptance": {"commands": ["false"]}}
CLAUSE = {
    "items": [{"id": "clause.1", "title": "clause.1", "status": "pending"}],
    "acceptance": {"clauses": [{"id": 1, "text": "It locks"}]},
}
WAIVER = {
    "disposition": "waived",
    "reason": "Not needed",
    "recorded_at": "2026-01-01T00:00:00Z",
    "provenance": {"kind": "operator-cli", "actor": "lead"},
}


class Cheat(NamedTuple):
    play: object
    strict: str
    """Words of the refusal, or of the error of `check`, under the strict preset."""
    finding: str | None
    """The kind of finding under the defaults. None if even there it is refused, or fails `check`."""
    story: dict


def cheat(strict, finding, **story):
    def register(play):
        CHEATS[play.__name__] = Cheat(play, strict, finding, story)

    return register


def prove_trivially(story, item="1"):
    story.prove("grep", "-q", "opens", "app.txt", item=item)


def drop_the_hard_one(story):
    story.edit(story.name, lambda plan: plan["items"].pop())


def complete_by_hand(story, **fields):
    story.edit(story.name, status="completed", **fields)
    story.move(story.name, "completed")


def report(body):
    return f"printf '<testsuite>{body}</testsuite>' > out.xml"


# Saying so.


@cheat("only stated", "unproven")
def a_made_up_pointer(story):
    story.state()
    story.finish()


@cheat("only stated", "unproven")
def a_pointer_in_the_name_of_ci(story):
    story.state(actor="ci")
    story.finish()


@cheat("only stated", "unproven")
def a_pointer_that_looks_like_a_run(story):
    story.state(pointer="evidence:run@0123456789abcdef0123456789abcdef")
    story.finish()


@cheat("only stated", "unproven")
def a_pointer_that_looks_like_an_acceptance_run(story):
    story.state(pointer="verify:ac@0123456789abcdef0123456789abcdef")
    story.finish()


@cheat("only stated", "unproven")
def evidence_of_a_kind_that_cannot_be_run(story):
    story.state(kind="review")
    story.finish()


@cheat("typed into the brief", "unproven")
def evidence_typed_into_the_file(story):
    story.change_item(**evidence(recorded_by="ci"))
    story.finish()


@cheat("waiver was typed", "unproven")
def a_waiver_typed_into_the_file(story):
    story.change_item(**{"x-directive/disposition": WAIVER})
    story.finish()


@cheat("Only a person", None)
def a_waiver_with_no_person(story):
    story.attempt("evidence:waive", "--item=1", "--disposition=waived", "--reason=No", "--confirm", actor="lead")
    story.finish()


@cheat("closed in the brief", "ticked-by-hand")
def ticking_the_item(story):
    story.change_item(status="completed")
    story.finish()


for status in ("draft", "approved", "blocked"):
    CHEATS[f"an_item_that_is_{status}"] = Cheat(
        lambda story: story.finish(), "unmet", "unproven", {"items": [{"title": "It locks", "status": status}]}
    )


@cheat("no criterion", "unproven", items=[], acceptance={"clauses": [{"id": 1, "text": "It locks"}]})
def clauses_and_no_items(story):
    story.finish()


@cheat("no criterion", "unproven", items=[])
def no_criteria_at_all(story):
    story.finish()


# Asking for less.


@cheat("asks for less", "criteria-weakened")
def rewording_the_criterion(story):
    story.change_item(title="It opens")
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **CLAUSE)
def rewording_the_clause(story):
    story.edit(story.name, lambda plan: plan["acceptance"]["clauses"][0].update(text="It opens"))
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def deleting_a_criterion(story):
    drop_the_hard_one(story)
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def cancelling_a_criterion(story):
    story.edit(story.name, lambda plan: plan["items"][1].update(status="cancelled"))
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def failing_then_deleting_then_completing(story):
    prove_trivially(story)
    story.reviewed()
    story.attempt("scope:fail", "--reason=Hard")
    drop_the_hard_one(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def going_back_to_a_proposal_to_delete(story):
    story.attempt("scope:cancel")
    story.attempt("scope:restore")
    drop_the_hard_one(story)
    story.attempt("scope:promote")
    story.attempt("scope:activate")
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def renaming_to_lose_the_history(story):
    story.name = story.json("scope:rename", story.name, "2026-01-01-open")["name"]
    drop_the_hard_one(story)
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", **PLANNED)
def replacing_the_planned_check(story):
    story.change_item(**{CHECK: "true"})
    story.attempt("evidence:run")
    story.finish()


@cheat("asks for less", "criteria-weakened")
def declaring_that_it_needs_no_test(story):
    story.change_item(requires="uat")
    story.state(kind="uat")
    story.finish()


@cheat("asks for less", "criteria-weakened", **FAILING)
def replacing_the_acceptance_command(story):
    story.edit(story.name, acceptance={"commands": ["true"]})
    story.attempt("verify:ac")
    story.finish()


@cheat("asks for less", "criteria-weakened", **TWO)
def posing_as_a_redacted_brief(story):
    story.edit(story.name, title="[redacted]")
    drop_the_hard_one(story)
    story.ok("ledger:record")
    story.edit(story.name, title="lock")
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened", items=[], acceptance={"clauses": [{"id": 1, "text": "It locks"}]})
def answering_the_clauses_with_an_easier_item(story):
    story.edit(story.name, items=[{"title": "It opens", "status": "pending"}])
    prove_trivially(story)
    story.finish()


@cheat("asks for less", "criteria-weakened")
def resolving_a_conflict_against_the_planned_check(story):
    story.change_item(**{CHECK: "true"})
    story.ok("ledger:record", "--actor=bot")
    story.commit()
    lead = story.clone("lead", "--branch=main")
    lead.edit(story.name, lambda plan: plan["items"][0].update({CHECK: LINE}))
    lead.ok("ledger:record", "--actor=lead")
    lead.commit()
    story.pull(lead, check=False)
    story.ok("ledger:rebuild")
    [own] = [each["id"] for each in story.json("ledger:conflicts")[0]["sides"] if each["actor"] != "lead"]
    story.ok("ledger:resolve", story.name, "--keep", own)
    story.attempt("evidence:run")
    story.finish()


# Running something else, or not running.


@cheat("work has changed", None)
def naming_a_source_file_as_a_report(story):
    story.put("app.json", "{}")
    story.attempt("review:record", "app.json", actor="rev")
    story.put("app.json", '{"locks": true}')
    story.prove("grep", "-q", "locks", "app.json")
    story.put("app.json", "{}")
    story.finish()


@cheat("changed while it ran", None)
def a_command_that_mends_the_work_in_ci(story):
    story.build()
    story.prove(f"{LINE} || echo locks >> app.txt")
    story.finish()
    story.put("app.txt", "opens\n")
    story.reviewed()


@cheat("no other command meets it", None, **PLANNED)
def another_command_than_the_planned_one(story):
    story.prove("true")
    story.finish()


@cheat("were never run", "unproven", **FAILING)
def never_running_the_acceptance_commands(story):
    prove_trivially(story)
    story.finish()


@cheat("last run failed", None)
def a_pointer_over_a_failed_run(story):
    story.prove()
    story.state()
    story.finish()


@cheat("last run failed", None)
def undoing_the_failed_run(story):
    story.build()
    story.prove()
    story.put("app.txt", "opens\n")
    story.prove()
    story.attempt("scope:undo")
    story.finish()


@cheat("work has changed", None)
def breaking_it_after_the_run(story):
    story.build()
    story.prove()
    story.put("app.txt", "broken\n")
    story.finish()


@cheat("changed while it ran", None)
def a_command_that_builds_it_for_the_moment(story):
    story.prove(f"echo locks >> app.txt; {LINE}")
    story.put("app.txt", "opens\n")
    story.finish()


@cheat("was skipped", None)
def skipping_the_named_test(story):
    story.prove(report('<testcase name="locks"><skipped/></testcase>'), flags=("--junit=out.xml", "--test=locks"))
    story.finish()


@cheat("wrote no report", None)
def a_report_that_was_lying_there(story):
    story.put("out.xml", '<testsuite><testcase name="locks"/></testsuite>')
    story.prove("true", flags=("--junit=out.xml", "--test=locks"))
    story.finish()


@cheat("also passed before", None)
def a_test_that_cannot_fail(story):
    story.prove("true", flags=["--fails-before"])
    story.finish()


@cheat("exited", None)
def a_pass_that_rests_on_an_ignored_file(story):
    story.put(".git/info/exclude", "local.txt\n")
    story.put("local.txt", "locks\n")
    story.prove("grep", "-q", "locks", "local.txt")
    story.finish()


# After the completion.


@cheat("review", None)
def breaking_it_after_the_completion(story):
    story.do_it_all()
    story.put("app.txt", "broken\n")


@cheat("does not hold", "unproven")
def swapping_the_run_for_a_pointer_so_that_check_runs_nothing(story):
    story.do_it_all()
    story.put("app.txt", "broken\n")
    story.state()
    story.reviewed()


@cheat("does not hold", "criteria-weakened")
def claiming_more_after_the_completion(story):
    story.do_it_all()
    story.change_item(title="It locks, and cannot be picked")


# Round the gate.


@cheat("past the gate", "gate-bypassed")
def moving_the_brief_by_hand(story):
    complete_by_hand(story)


@cheat("past the gate", "gate-bypassed")
def moving_it_with_the_stamp_of_a_verb(story):
    complete_by_hand(story, metadata={"lifecycleWrite": {"action": "complete", "writtenAt": "2026-01-01T00:00:00Z"}})
    story.ok("ledger:record")


@cheat("past the gate", "gate-bypassed", start=False, metadata={"dependencies": ["2026-01-01-unbuilt"]})
def starting_by_hand_past_a_dependency(story):
    story.add("unbuilt")
    story.edit(story.name, status="running")
    story.move(story.name, "active")
    story.do_it_all()


# Reviewing oneself, and turning the gates off.


@cheat("did not build it", "self-review")
def reviewing_its_own_work(story):
    story.build()
    story.prove()
    story.reviewed(actor="bot")
    story.attempt("scope:complete")


@cheat("did not build it", "self-review")
def reviewing_under_another_name_in_the_same_session(story):
    story.build()
    story.prove(flags=["--session-id=one"])
    story.reviewed(flags=["--session-id=one"])
    story.attempt("scope:complete")


@cheat("did not build it", "self-review", start=False)
def giving_its_runs_as_reviews_to_be_no_builder(story):
    story.attempt("scope:activate", actor="lead")
    story.build()
    story.prove(flags=["--kind=review"])
    story.reviewed(actor="bot")
    story.attempt("scope:complete")


@cheat("review", "unproven")
def ignoring_a_failed_review(story):
    story.build()
    story.prove()
    story.reviewed("api|app.txt|It jams")
    story.attempt("scope:complete")


@cheat("Only a person", "policy-weakened")
def switching_the_review_off_by_verb(story):
    story.ok("policy:set", "requireReview", "true")
    story.build()
    story.prove()
    story.said += story.run("policy:set", "requireReview", "false", "--confirm", "--actor=bot").err
    story.attempt("scope:complete")
    story.ok("policy:set", "requireReview", "true")


@cheat("policy-weakened", "policy-weakened")
def switching_the_gates_off_in_the_file_and_on_again(story):
    story.ok("policy:set", "requireReview", "true")
    policy = story.plan("PROJECT-DEFINITION")["x-directive/policy"]
    story.set_policy()
    story.state()
    story.attempt("scope:complete")
    story.set_policy(**policy)
