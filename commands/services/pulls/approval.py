"""A person's approval of a pull request, as `lifecycle:event emit plan:approved` records it."""

from typing import TYPE_CHECKING

from xledger.commands.adapters.caller import Caller
from xledger.commands.work.open import read
from xledger.ledger.errors import BadUsage, command
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.projections.read import signals

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge
    from xledger.ledger.formats.pulls import Pull

STALE = "stale-merge-approval"


def require_not_stale(caller: Caller, forge: "Forge", pull: "Pull") -> None:
    """If heads were approved and this one was not, the forge must not merge it by itself either."""
    with read(caller) as project:
        approvals = [object_of(line.get("payload")) for line in signals.with_key_starting(project.db, "plan:approved ")]
    own = (each for each in approvals if str(each.get("pr_number")) == str(pull.number))
    of_this_repo = (each for each in own if text_of(each.get("repository")).lower() in ("", pull.repo))
    heads = [head.lower() for each in of_this_repo if (head := text_of(each.get("head_sha")))]
    if heads and not any(map(pull.head.startswith, heads)):
        forge.cancel_auto_merge(pull)
        message = f"{pull.ref} was approved at {heads[-1][:12]}, and its head is now {pull.head[:12]}."
        flags = ("--plan-ref", pull.url, "--approver", "NAME", "--pr-number", str(pull.number), "--head-sha", pull.head)
        raise BadUsage(
            STALE, message, f"A person must run: {command('lifecycle:event', 'emit', 'plan:approved', *flags)}"
        )
