"""The grant that lets work be merged while nobody watches."""

from collections.abc import Sequence
from datetime import datetime

from xledger.ledger.authority import gate
from xledger.ledger.authority.gate import Grant, UatState
from xledger.ledger.authority.terms import TEMPLATES
from xledger.ledger.errors import BadUsage, command

TEMPLATE = TEMPLATES["finish-loop"]
HALTS = ("grant-missing", "grant-expired", "grant-deny")


def grant_for_the_loop(grants: Sequence[Grant], uat: UatState | None, now: datetime) -> Grant:
    """A usable grant of all the loop's operations. What it is bound to is asked at the merge, which spends it."""
    whole = [e for e in gate.in_force(grants, uat) if set(TEMPLATE.operations) <= set(e["scope"]["operations"])]
    faults = [gate.fault(each, now) for each in whole]
    if None in faults:
        return whole[faults.index(None)]
    fix = f"A person must run: {command('authz:grant', '--template', 'finish-loop', '--confirm')}"
    if not whole:
        raise BadUsage("grant-missing", "There is no finish-loop grant.", fix)
    code = "grant-expired" if faults[-1] == "authz-grant-expired" else "grant-deny"
    raise BadUsage(code, f"The finish-loop grant {whole[-1]['id']} {gate.FAULTS[faults[-1] or '']}.", fix)
