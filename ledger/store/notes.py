"""What an event notes about the gates that it passed, so that the audit can ask them the same question again.

Notes share the envelope's `authority` with the lease, since that is the one place where every release accepts new keys.
"""

POLICY = "policy"
"""The gates that policy had turned on, separated by spaces."""
REVIEWS = "reviews"
"""The heads of the scope's review stream, separated by spaces."""
STALE = "stale"
"""Present if the work had changed since the acceptance commands ran."""
REVIEWER = "reviewer"
"""On a review that `drive` ran: where its command came from."""
BY_POLICY, BY_FLAG, BY_PROMPT = "policy", "flag", "prompt"
"""The last is a host that was given xledger's own prompt, and no flag of the caller's."""
PERSON = "person"
"""The git identity of the person at the terminal."""
TAKEN_FROM = "taken_from"
"""On a claim that no handoff offered: the worktree in which the work was running."""
SCOPE = "scope"
"""On a review, a run or a comment: a digest of the scope's creation, since another scope can have the same name."""
COPY_OF = "copy_of"
"""On a review, a run or a comment that followed its scope out of a dispute over a name: the id of the original."""

NOTES = (POLICY, REVIEWS, STALE, REVIEWER, PERSON, TAKEN_FROM, SCOPE, COPY_OF)
REFUSED_SCOPE = "refused_scope"
"""On a refusal: the scope whose gate refused."""
PLAN_WAS_AT = "plan_was_at"
"""On an activation: the entry that the ordered plan, and so `next`, offered instead."""
