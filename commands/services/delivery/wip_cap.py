"""Checking that the WIP cap has room for one more scope."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services.scopes.facts import CurrentFacts
from xledger.commands.services.service import service
from xledger.commands.work.policy import current_settings
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.transitions import wip_override


class WorkInProgress(NamedTuple):
    scopes: int
    cap: int

    def as_json(self) -> Object:
        return {"ok": True, "count": self.scopes, "cap": self.cap}


@service
def check_wip_cap(caller: Caller, *, only_warn: bool = False) -> WorkInProgress:
    with preview(caller) as work:
        if problem := current_settings(work.project)["wipCap"].problem:
            raise BadUsage("bad-policy", problem.partition(" Its default")[0], command("policy:set", "wipCap", "N"))
        count, cap = CurrentFacts(work).in_progress(), work.policy["wipCap"]
    if figures := wip_override(count, 1, cap):
        message = f"WIP cap reached: {count} scopes are in pending/ and active/; the cap is {cap}."
        if not only_warn:
            raise Refusal(
                "wip-cap", message, "Finish or demote a scope, or pass --allow-over-cap to verify:wip-cap.", **figures
            )
        caller.warn(message)
    return WorkInProgress(count, cap)
