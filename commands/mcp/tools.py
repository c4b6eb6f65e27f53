"""The tools. Each calls the service of the verb that it is named after, and answers with that verb's JSON.

No tool goes over the WIP cap, needs a person or acts on another project.
"""

from typing import Annotated

from pydantic import Field

from xledger.commands.adapters.caller import Caller
from xledger.commands.mcp.inputs import (
    Answer,
    JsonText,
    Name,
    Seconds,
    Texts,
    Tool,
    WritersTool,
    WritingTool,
    one_of,
    told,
)
from xledger.commands.services.authority import escalations
from xledger.commands.services.check import change
from xledger.commands.services.moments import moment
from xledger.commands.services.planning.next import needs_attention, next_action
from xledger.commands.services.proof import acceptance
from xledger.commands.services.proof import run as running
from xledger.commands.services.proof.show import proof_of
from xledger.commands.services.results import checks_as_json
from xledger.commands.services.reviews.record import Report, record_readiness, record_review
from xledger.commands.services.scopes import comments, ending, evidence, handoff, show, transitions
from xledger.commands.services.scopes.create import create
from xledger.commands.services.scopes.listing import STATUSES, Query, list_scopes
from xledger.commands.services.sessions import lease, ritual
from xledger.commands.services.sessions.command_gate import require_command_allowed
from xledger.commands.services.triage.promote import promote_issue
from xledger.ledger.authority.escalations import SLA_HOURS
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.paths import FOLDERS
from xledger.ledger.proof.jobs import Job
from xledger.ledger.scope.evidence_gate import KINDS
from xledger.ledger.scope.transitions import NOT_DELIVERED
from xledger.projections.read.cards import Filter

_SCOPE = "The scope's name, its short id, or whole words of its name."

ScopeName = Annotated[str, Field(description=_SCOPE)]
Reason = Annotated[str | None, Field(description="Why, for the record.")]
AsOf = Annotated[Name | None, Field(description="An ISO time or a git ref: report on the ledger as it stood then.")]


def _instant(caller: Caller, typed: str | None) -> str | None:
    return typed and moment(caller, typed)


class Next(WritingTool):
    """Give the next action for a scope, or for the best ready scope. The action that it gives will not be refused."""

    scope: str | None = told(_SCOPE)
    claim: bool = told("First activate the scope, or the best ready scope. This needs no lease.", default=False)
    tag: Texts = told("Choose only among the scopes with all of these tags.", default=[])

    def run(self, caller: Caller) -> Answer:
        data = next_action(caller, self.scope, claim=self.claim, tags=self.tag).as_json()
        if data["scope"] is None and (waiting := needs_attention(caller)):
            data["attention"] = waiting
        return Answer(data | {"needs": ["--report" if each == "--file" else each for each in data["needs"]]})


class ScopeList(Tool):
    """List scopes by folder, then priority, rank and name."""

    reads_only = True

    folder: Texts = told("In any of these folders.", default=[], json_schema_extra={"items": one_of(FOLDERS)})
    status: Texts = told("With any of these statuses.", default=[], json_schema_extra={"items": one_of(STATUSES)})
    tag: Texts = told("With all of these tags.", default=[])
    text: str | None = told("With all of these words in its name, title, tags, narratives or items.")
    ready: bool = told("Not begun, and waiting for nothing.", default=False)
    blocked: bool = told("Blocked, or waiting for another scope.", default=False)
    mine: bool = told("Held by you, or assigned to you.", default=False)
    here: bool = told("Leave out the work in other worktrees and branches.", default=False)
    limit: int | None = told("List at most this many.", ge=0, le=10**9)
    as_of: AsOf = None

    def run(self, caller: Caller) -> Answer:
        wanted = Filter(self.folder, self.status, self.tag, self.text)
        query = Query(wanted, self.ready, self.blocked, mine=self.mine, limit=self.limit)
        found = list_scopes(caller, query, _instant(caller, self.as_of), here=self.here)
        return Answer([each.as_json() for each in found])


class ScopeShow(Tool):
    """Show a scope: where it stands, what each criterion still needs, and its events."""

    reads_only = True

    scope: ScopeName
    as_of: AsOf = None

    def run(self, caller: Caller) -> Answer:
        return Answer(show.show(caller, self.scope, _instant(caller, self.as_of)).as_json())


class ScopeCreate(WritingTool):
    """Write a new brief into proposed/."""

    title: str = Field(description="What the work is.")
    item: Texts = told("Its acceptance criteria.", default=[])
    check: Texts = told("For each item in turn, the command that proves it, or an empty text.", default=[])
    tag: Texts = told("Its tags.", default=[])
    parent: str | None = told("The scope that this is part of.")
    depends_on: Texts = told("The scopes that must be completed first.", default=[])
    reason: Reason = None

    def run(self, caller: Caller) -> Answer:
        if len(self.check) > len(self.item):
            raise BadUsage("bad-usage", "There are more checks than items.", "Give each check an item.")
        checks = [each.strip() or None for each in self.check] + [None] * (len(self.item) - len(self.check))
        made = create(caller, self.title, self.item, self.tag, self.parent, self.depends_on, self.reason, checks)
        return Answer(made.as_json())


class ScopeComment(WritingTool):
    """Comment on a scope. Whoever picks it up is shown the comment."""

    scope: ScopeName
    text: str = Field(description="The comment.")

    def run(self, caller: Caller) -> Answer:
        return Answer(comments.comment(caller, self.scope, self.text).as_json())


class ScopePromote(WritingTool):
    """Accept proposed work: move it to pending/, and write its acceptance clauses into the brief."""

    advised = ("scope",)

    scope: str | None = told(_SCOPE)
    from_issue: str | None = told("An issue that the scope comes from, which must have been accepted.")
    repo: str | None = told("With from_issue: the repository as OWNER/NAME, if not origin's.")
    strict: bool = told("With from_issue: refuse an issue that has not been triaged.", default=False)
    force_no_cache: bool = told("With from_issue: go on whatever was decided about the issue.", default=False)
    path: str | None = told("Another name for the input scope.")
    reason: Reason = None

    def run(self, caller: Caller) -> Answer:
        named = [each for each in (self.scope, self.path) if each is not None]
        if len(named) > 1 or not (named or self.from_issue):
            raise BadUsage("bad-usage", "Name one scope.", "Give the input scope.")
        if not self.from_issue:
            return Answer(transitions.promote(caller, named[0], self.reason).as_json())
        promoted = promote_issue(
            caller,
            self.from_issue,
            named,
            self.reason,
            repo=self.repo,
            force=False,
            strict=self.strict,
            force_no_cache=self.force_no_cache,
        )
        return Answer(promoted.as_json())


class _Transition(WritersTool):
    scope: ScopeName
    reason: Reason = None


class ScopeActivate(_Transition):
    """Start pending work whose dependencies are met: move it to active/."""

    def run(self, caller: Caller) -> Answer:
        return Answer(transitions.activate(caller, self.scope, self.reason).as_json())


class ScopeClaim(WritingTool):
    """Trade a claim token for the writer token, without which nobody can then work on the scope."""

    advised = ("claim_token",)

    scope: ScopeName
    claim_token: str | None = told("The token from scope:handoff.")

    def run(self, caller: Caller) -> Answer:
        if not (token := self.claim_token or caller.claim_token):
            raise BadUsage("bad-usage", "The claim token is missing.", "Give the input claim_token.")
        return Answer(handoff.claim(caller, self.scope, token).as_json())


class ScopeBlock(_Transition):
    """Mark active work as blocked."""

    def run(self, caller: Caller) -> Answer:
        return Answer(transitions.change_status(caller, "scope:block", self.scope, self.reason).as_json())


class ScopeUnblock(_Transition):
    """Mark blocked work as running again."""

    def run(self, caller: Caller) -> Answer:
        return Answer(transitions.change_status(caller, "scope:unblock", self.scope, self.reason).as_json())


class EvidenceRecord(WritersTool):
    """State the evidence that meets one criterion. Nothing checks it, so prefer a run for a test."""

    scope: ScopeName
    item: str = Field(description="The criterion's id, or its position, such as 2.1.")
    kind: str = Field(description="The kind of evidence.", json_schema_extra=one_of(KINDS))
    pointer: str = Field(description="Where it can be seen: a path, a URL or a commit.")
    reason: Reason = None

    def run(self, caller: Caller) -> Answer:
        return Answer(evidence.record(caller, self.scope, [self.item], self.kind, self.pointer, self.reason).as_json())


class EvidenceRun(WritersTool):
    """Prove criteria by running their test: the command given, or else their planned checks or last commands.

    What was seen is recorded, a failure too. A pass is evidence until the work or the criterion changes.
    """

    runs_commands = True

    scope: ScopeName
    item: Texts = told("The criteria, each by its id or its position, such as 2.1.", default=[])
    command: Name | None = told("A line for a shell, which runs in the project's root.")
    kind: str | None = told("The kind of evidence (test).", json_schema_extra=one_of(KINDS))
    junit: Name | None = told("The JUnit report that the command writes.")
    test: Texts = told("The tests in that report that must pass.", default=[])
    fails_before: bool = told("It must also fail on the merge base, given this branch's tests.", default=False)
    test_file: Texts = told("With fails_before: other files of those tests.", default=[])
    timeout: Seconds | None = told("The limit for each command, in seconds (600).")

    def run(self, caller: Caller) -> Answer:
        if self.command:
            require_command_allowed(caller, self.command)
        asked = Job(self.command or "", "", self.junit, tuple(self.test), self.fails_before, tuple(self.test_file))
        ran = running.run(caller, self.scope, self.item, asked, kind=self.kind, timeout=self.timeout)
        return Answer(ran.as_json(), failed=not ran.ok)


class ScopeProof(Tool):
    """Show how each criterion of a scope is known to be met, who built and reviewed it, and where it landed."""

    reads_only = True

    scope: ScopeName

    def run(self, caller: Caller) -> Answer:
        return Answer(proof_of(caller, self.scope).as_json())


class VerifyAc(WritersTool):
    """Run the acceptance commands of a scope, or of your running scope, in a shell. Read them first.

    The results are recorded with a digest of the work. If all pass, they are test evidence for the open criteria.
    """

    runs_commands = True

    scope: str | None = told(_SCOPE)
    vbrief_path: str | None = told("Another name for the input scope.")
    timeout: Seconds | None = told("The limit for each command, in seconds (600).")
    capture_only: bool = told("List the commands, and run none.", default=False)
    soft_missing_xbrief: bool = told("Succeed if no scope is named or running.", default=False)

    def run(self, caller: Caller) -> Answer:
        reference, soft = self.scope or self.vbrief_path, self.soft_missing_xbrief
        ran = acceptance.verify(caller, reference, timeout=self.timeout, capture_only=self.capture_only, soft=soft)
        return Answer(ran.as_json(), failed=not ran.ok)


class ReviewRecord(WritersTool):
    """Record a review of the work as it stands: passed, failed or unverified."""

    scope: ScopeName
    report: JsonText | None = told('The verdict, such as {"blocking": 0, "blocking_items": [], "unreviewed": []}.')
    seconds: Seconds | None = told("How long the review took.")
    timed_out: bool = told("The reviewer never answered, so there is no report.", default=False)

    def run(self, caller: Caller) -> Answer:
        report = None if self.report is None else Report(self.report.encode())
        return Answer(
            record_review(caller, self.scope, report, seconds=self.seconds, timed_out=self.timed_out).as_json()
        )


class ReadinessRecord(WritersTool):
    """Record whether a scope's brief says enough to build from. NOT-READY stops work until the brief changes."""

    scope: ScopeName
    report: JsonText = Field(description='Such as {"verdict": "NOT-READY", "gaps": ["what is missing"]}.')

    def run(self, caller: Caller) -> Answer:
        return Answer(record_readiness(caller, self.scope, Report(self.report.encode())).as_json())


class ScopeComplete(_Transition):
    """Finish active work, once every open criterion has evidence or a waiver, and any review that is due has passed.

    What you say about the pull request and the merge is recorded, not checked.
    """

    pr: str | None = told("The pull request.")
    pr_base: str | None = told("The pull request's base branch.")
    repo: str | None = told("The repository, as OWNER/NAME.")
    merge_commit: str | None = told("The commit that delivered the work.")
    merged_at: str | None = told("When it was merged.")
    delivery_branch: str | None = told("Where it was delivered.")
    non_delivery: str | None = told("Why it was not delivered.", json_schema_extra=one_of(NOT_DELIVERED))

    def run(self, caller: Caller) -> Answer:
        delivery = {name: value for name, value in self if value and name not in _Transition.model_fields}
        return Answer(ending.end(caller, "scope:complete", [self.scope], self.reason, delivery).as_json())


class Check(Tool):
    """Before a push: is all that this change says is done really done? Its recorded commands are run again."""

    runs_commands = True

    base_ref: Name | None = told("What the change is to be merged into, if not the delivery branch.")
    no_run: bool = told("Run no command. The recorded runs must then be current.", default=False)

    def run(self, caller: Caller) -> Answer:
        data = checks_as_json(change.check(caller, self.base_ref, run=not self.no_run))
        return Answer(data, failed=not data["ok"])


class SessionReady(WritingTool):
    """Do whatever it takes to be allowed to write here. Call it first, and again after a compaction."""

    def run(self, caller: Caller) -> Answer:
        # A made-up id would be lost, since the server keeps nothing between calls.
        if caller.session is None:
            raise BadUsage("no-session-id", "The host gave no session id.", "Give every call the input session_id.")
        return Answer(ritual.ready(caller).as_json())


class SessionEnd(WritingTool):
    """Give up this worktree's lease, so that another session can work here."""

    def run(self, caller: Caller) -> Answer:
        return Answer(lease.release(caller).as_json())


class EscalationFile(WritingTool):
    """Put a question, or a request for approval, to a person."""

    type: str = Field(description="What is asked for.", json_schema_extra=one_of(SLA_HOURS))
    title: str = Field(description="The question, in one line.")
    body: str = told("What they need to know to answer it.", default="")

    def run(self, caller: Caller) -> Answer:
        return Answer(escalations.file(caller, self.type, self.title, body=self.body))


TOOLS: dict[str, type[Tool]] = {
    "session_ready": SessionReady,
    "next": Next,
    "scope_list": ScopeList,
    "scope_show": ScopeShow,
    "scope_create": ScopeCreate,
    "scope_comment": ScopeComment,
    "scope_promote": ScopePromote,
    "scope_activate": ScopeActivate,
    "scope_claim": ScopeClaim,
    "scope_block": ScopeBlock,
    "scope_unblock": ScopeUnblock,
    "evidence_run": EvidenceRun,
    "evidence_record": EvidenceRecord,
    "verify_ac": VerifyAc,
    "review_record": ReviewRecord,
    "scope_complete": ScopeComplete,
    "scope_proof": ScopeProof,
    "readiness_record": ReadinessRecord,
    "check": Check,
    "escalation_file": EscalationFile,
    "session_end": SessionEnd,
}
