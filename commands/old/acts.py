"""TEMPORARY: lets the verbs in commands/old run on the new core until each has a service."""

from functools import partial

from xledger.commands.services.scopes import lookup
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.work.tracked import scan
from xledger.ledger import gates, lifecycle
from xledger.ledger.formats.issues import origins
from xledger.ledger.review.events import Review, stream_of
from xledger.ledger.scope import transitions
from xledger.projections.read import queue


class Acts:
    def __init__(self, briefs, call):
        self.briefs, self.call, self.work, self.project = briefs, call, briefs.work, briefs.work.project
        self.facts, self.peek = CurrentFacts(self.work), briefs.peek
        self.relatives, self.in_progress = partial(lookup.relatives, self.work), self.facts.in_progress

    @property
    def policy(self):
        return self.work.policy

    def load(self, reference):
        scope = lookup.load(self.work, reference)
        if self.call.claimed:
            gates.require_token(scope, self.facts)
        return scope

    def admit(self, adding, *, force):
        return transitions.wip_override(self.in_progress(), adding, self.policy["wipCap"])

    def activate(self, scope, reason=None):
        rule = partial(transitions.activate, reason=reason, worktree=self.work.checkout.root)
        return lifecycle.decide("scope:activate", scope, self.facts, rule)

    def complete(self, scope, reason=None):
        bucket = self.policy["capacityAllocation"]["defaultBucket"]
        rule = partial(transitions.complete, reason=reason, default_bucket=bucket)
        return lifecycle.decide("scope:complete", scope, self.facts, rule)

    def require_attempt(self, scope):
        lifecycle.require_state("review:record", scope, self.facts)
        return self.review(scope.name)

    def require_workable(self, scope):
        lifecycle.require_state(lifecycle.WORK, scope, self.facts)

    def require_dependencies(self, scope):
        gates.require_dependencies(scope, self.facts)

    def linked_to_issues(self, *folders):
        """The scopes in these folders that come from an issue or a pull request, as their files have them."""
        names = {*queue.from_issues(self.work.db, folders), *scan.recently_changed(self.project, folders)}
        for name in names:
            if unreadable := self.briefs.comparison(name).unreadable:
                raise unreadable[0].refusal()
        found = (each for each in map(self.peek, sorted(names)) if each and each.folder in folders)
        return [each for each in found if origins(each.brief) or origins(each.brief, "pr")]

    def review(self, name):
        return self.facts.review(name) or Review()

    def record_review(self, scope, *payloads):
        self.briefs.apply(scope.name, [])
        self.work.record(stream_of(scope.name), payloads)
        return self.review(scope.name)

    def why_blocked(self, name):
        return transitions.why_blocked(self.work.stream(name))
