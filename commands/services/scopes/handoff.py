"""Handing a scope to another agent, who claims it with a one-time token."""

import secrets
from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.facts import CurrentFacts, token_stream
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.picking_up import comments_for
from xledger.commands.services.service import service
from xledger.commands.work.write import write
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.handoff import rules
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.events import Claimed
from xledger.ledger.tokens import CLAIM, WRITER, fingerprint, hash_of


class Issued(NamedTuple):
    """A new token. Only its hash is stored, so this is the one time that it can be shown."""

    kind: str
    """`claim` or `writer`."""
    token: str
    scope: str
    next_verb: str
    comments: Sequence[Object] = ()

    @property
    def variable(self) -> str:
        return f"XLEDGER_{self.kind.upper()}_TOKEN"

    def as_json(self) -> Object:
        """The token comes first, so that it survives a host that cuts long output short."""
        return {
            f"{self.kind}_token": self.token,
            "fingerprint": fingerprint(hash_of(self.token)),
            "scope": self.scope,
            "option": f"--{self.kind}-token",
            "variable": self.variable,
            "next": self.next_verb,
            "comments": self.comments,
        }


@service
def hand_off(caller: Caller, reference: str, to: str | None = None, *, force: bool = False) -> Issued:
    action, token = "scope:handoff --force" if force else "scope:handoff", CLAIM + secrets.token_hex(24)
    with write(caller.confirmed("take a scope from its writer") if force else caller, action) as work:
        require(work, action, scope := load(work, reference))
        offer = rules.offer(work.briefs.under_all_names(scope.name), scope, token, to, forced=force)
        work.record(token_stream(work, scope), [offer])
    return Issued("claim", token, scope.name, "scope:claim")


@service
def claim(caller: Caller, reference: str, claim_token: str) -> Issued:
    token = WRITER + secrets.token_hex(24)
    with write(caller, "scope:claim") as work:
        require(work, "scope:claim", scope := load(work, reference))
        handoff = CurrentFacts(work).handoff(scope)
        claimed = rules.claim(handoff, scope.name, claim_token, {caller.actor, caller.session}, token)
        work.record(token_stream(work, scope), [claimed])
        work.briefs.apply(scope.name, [Claimed(work.checkout.root)] if scope.folder == "active" else [])
        return Issued("writer", token, scope.name, "next", comments_for(work, scope))
