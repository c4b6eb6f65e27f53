"""Whether every pull request of a cohort has a review that passed."""

from collections.abc import Sequence

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected_for_a_gate
from xledger.commands.services.pulls.inspect import Inspector, Standard
from xledger.commands.services.swarm import candidates
from xledger.commands.services.triage import repos
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import origins
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull.readiness import Readiness


class Reviewed(NamedTuple):
    pulls: list[Readiness]
    without_pull: list[str]
    """The stories that refer to none."""

    @property
    def ok(self) -> bool:
        return not (self.without_pull or any(map(failures, self.pulls)))

    def as_json(self) -> Object:
        keys = ("pr_number", "repo", "head_sha", "verdict")
        pulls = [
            {k: e.as_json()[k] for k in keys} | {"clean": not failures(e), "failures": failures(e)} for e in self.pulls
        ]
        return {"all_clean": self.ok, "pull_requests": pulls, "stories_without_pr": self.without_pull}


def failures(found: Readiness) -> list[str]:
    return [words for kind, words in found.obstacles if kind not in ("draft", "mergeable")]


def review_clean(caller: Caller, numbers: Sequence[int], patterns: Sequence[str], repo: str | None) -> Reviewed:
    own = repos.of_pulls(caller.checkout, repo)
    with preview(caller) as work:
        scopes = map(work.briefs.load_to_edit, candidates.named(work, patterns))
        referred = {each.name: origins(each.brief, "pr") for each in scopes}
    refs = dict.fromkeys([*map(own.ref, numbers), *(ref.within(own) for each in referred.values() for ref in each)])
    if not (refs or referred):
        raise BadUsage("empty-cohort", "No pull request was named, or no brief matches.", "Give numbers, or --cohort.")
    with connected_for_a_gate(caller.checkout) as forge:
        found = [Inspector(caller, forge, each, Standard(skip_ci=True)).look() for each in refs]
    return Reviewed(found, [name for name, each in referred.items() if not each])
