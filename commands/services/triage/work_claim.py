"""The label that says that someone is working on an issue. It is a hint: it locks nothing, and does not say who."""

from collections.abc import Iterable, Iterator
from itertools import groupby

from xledger.commands.adapters import environment, issue_cache
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.site import has_client_library, site_of
from xledger.commands.services.triage import repos
from xledger.commands.work.local import leases
from xledger.commands.work.open import read
from xledger.commands.work.write import write_local
from xledger.ledger.errors import LedgerError, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, ref_of
from xledger.ledger.lease import gate
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.tool_guard import postures
from xledger.projections.read import queue

LABEL = "status:claimed"
MARK = "[deft work-claim]"

_PATIENCE_SECONDS = 3
"""For a lookup that only informs."""


class Claim(NamedTuple):
    action: str
    ref: Ref
    claimed: bool | None
    """None if it was refused before anyone looked."""
    labels: list[str] | None = None
    unchanged: bool = False
    refusal: LedgerError | None = None

    def as_json(self) -> Object:
        what = {"action": self.action, "repo": self.ref.repo, "issue": self.ref.number, "label": LABEL}
        fixed = what | {"lock": False, "last_write_wins": True, "path_overlap": False, "claimed": self.claimed}
        if self.refusal:
            return fixed | {"refused": True, "reason": self.refusal.message, "error": self.refusal.as_json()}
        return fixed | ({"labels": self.labels} if self.action == "show" else {"unchanged": self.unchanged})


def work_claim(caller: Caller, action: str, issue: str | None, repo: str | None, *, read_only: bool = False) -> Claim:
    """`action` is `claim`, `show` or `release`."""
    ref = repos.issue_named(caller.checkout, issue, repo)
    try:
        if action != "show":
            _require_at_work(caller, read_only=read_only)
    except Refusal as refusal:
        return Claim(action, ref, None, refusal=refusal)
    with connected(caller.checkout) as forge:
        found, transferred = forge.issue(ref)
        if transferred:
            raise Refusal("issue-transferred", f"{ref} has been transferred, and is now {transferred}.", "Name that.")
        was_claimed = LABEL in found.labels
        is_claimed = was_claimed if action == "show" else action == "claim"
        if is_claimed != was_claimed:
            (forge.add_label if is_claimed else forge.remove_label)(ref._replace(host=""), LABEL)
    return Claim(action, ref, is_claimed, found.labels, unchanged=is_claimed == was_claimed)


def notices_for_active_work(caller: Caller) -> list[str]:
    with read(caller) as project:
        issues = list(filter(None, map(ref_of, queue.issues_in(project.db, "active"))))
    return notices(caller, issues) if issues else []


def notices(caller: Caller, issues: Iterable[Ref]) -> list[str]:
    """A line for each of the issues that has the label. With no token, or offline, the cache is asked."""
    checkout = caller.checkout
    try:
        own = repos.known(checkout, None)
        refs = sorted({each.within(own) for each in issues if each.repo or own})
        is_online = refs and not caller.offline and has_client_library() and site_of(checkout).token()
        claimed = list(_on_the_forge(caller, refs) if is_online else _in_the_cache(caller, refs))
    except LedgerError as error:
        return [f"{MARK} could not look for the label {LABEL}. {error.message}"]
    return [f"{MARK} {each} has the label {LABEL}: someone may be working on it." for each in claimed]


def _on_the_forge(caller: Caller, refs: list[Ref]) -> Iterator[Ref]:
    with connected(caller.checkout, timeout=_PATIENCE_SECONDS) as forge:
        for home, of_one_repo in groupby(refs, key=lambda each: each.home):
            labelled = forge.numbers_labelled(home, LABEL)
            yield from (each for each in of_one_repo if each.number in labelled)


def _in_the_cache(caller: Caller, refs: list[Ref]) -> Iterator[Ref]:
    with issue_cache.opened(caller.checkout) as cache:
        yield from (each for each in refs if (entry := cache.get(each)) and LABEL in entry.issue["labels"])


def _require_at_work(caller: Caller, *, read_only: bool) -> None:
    stance = postures.stance(environment.variables(), {})
    postures.require_not_read_only(stance._replace(read_only=stance.read_only or read_only))
    with write_local(caller, "scm:issue:work-claim", dry_run=True) as work:
        if gate.live(leases.current(work.project), work.now) is None:
            raise Refusal("no-lease", "No session is at work in this worktree.", command("session:ready"))
