"""Checking which issues a change would close."""

from collections.abc import Sequence

from xledger.commands.adapters import clock, git_history
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected_for_a_gate
from xledger.commands.services.authority import grant_check
from xledger.commands.services.delivery_branch import landing_branch, require_commit
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.ledger.authority import gate
from xledger.ledger.errors import Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import closing
from xledger.ledger.pull.closing import Hit


class Sources(NamedTuple):
    """Where to look. With none, it is the commits since the delivery branch."""

    body: str | None = None
    messages: Sequence[str] | None = None
    span: str | None = None
    pull: int | None = None
    repo: str | None = None

    @property
    def are_given(self) -> bool:
        return any(each is not None for each in self[:4])


class Allowed(NamedTuple):
    mode: str = "both"
    closes: Sequence[int] = ()
    mistakes: Sequence[int] = ()
    grant: str | None = None
    """A person's grant to close several issues with one pull request."""


class Found(NamedTuple):
    hits: list[Hit]

    def as_json(self) -> Object:
        return {"ok": True, "hits": [_as_json(each) for each in self.hits]}


@service
def check_keywords(caller: Caller, sources: Sources, allowed: Allowed) -> Found:
    own, texts = _texts(caller, sources)
    hits = [hit for source, text in texts for hit in closing.hits(text, source)]
    hits = [each._replace(issue=Ref("", each.issue.number)) if _is_in(each.issue, own) else each for each in hits]
    may_close = None if sources.pull and not allowed.closes else allowed.closes
    if faults := closing.faults(hits, allowed.mode, may_close, allowed.mistakes):
        message = "\n  ".join(["Merging would close an issue by each of these:", *map(str, faults)])
        fix = "Write `Refs #N`, or reword it. If the issue is done, add --allow-close N."
        raise Refusal("closing-keyword", message, fix, hits=[_as_json(each) for each in faults])
    meant = {each.issue for each in hits if each.kind == closing.INTENT}
    if len(meant) > 1 and allowed.mode != "fp":
        _require_one_unit(caller, meant, allowed.grant)
    return Found(hits)


@service
def check_protected(caller: Caller, number: int, protected: Sequence[int], repo: str | None) -> list[Ref]:
    """Returns what the pull request would close."""
    own = repos.of_pulls(caller.checkout, repo)
    with connected_for_a_gate(caller.checkout) as forge:
        pull = forge.pull(own.ref(number))
        closes = forge.closed_by(pull)
        linked = [each for each in protected if any(forge.is_same(pull.ref._replace(number=each), e) for e in closes)]
    if linked:
        message = f"Merging {pull.ref} would close {', '.join(f'#{each}' for each in linked)}, which is protected."
        fix = "Remove the keyword from its description and its commits. On GitHub, also unlink it under Development."
        raise Refusal("protected-linked", message, fix, protected=linked)
    return closes


def _texts(caller: Caller, sources: Sources) -> tuple[Repo | None, list[tuple[str, str]]]:
    """The repository, if it is known, and each text after its source."""
    checkout, span = caller.checkout, sources.span
    texts, messages = [("pr-body", sources.body or "")], list(sources.messages or ())
    if not sources.are_given:
        with read(caller) as project:
            span = f"{require_commit(project, landing_branch(project), '--from-git-range')}..HEAD"
    if span:
        messages += git_history.messages(checkout, span)
    own = repos.of_pulls(checkout, sources.repo) if sources.pull else repos.known(checkout, sources.repo)
    if own and sources.pull:
        with connected_for_a_gate(checkout) as forge:
            pull = forge.pull(own.ref(sources.pull))
            texts += [("pr-title", pull.title), ("pr-body", pull.body)]
            messages += forge.commit_messages(pull)
    return own, [*texts, *((f"commit:{index}", text) for index, text in enumerate(messages))]


def _is_in(issue: Ref, own: Repo | None) -> bool:
    return not issue.repo or (own is not None and issue.repo == own.name and issue.is_on(own.host))


def _require_one_unit(caller: Caller, issues: set[Ref], named: str | None) -> None:
    numbers, now = sorted({each.number for each in issues}), clock.now()
    cause = "That takes a person's grant."
    if named:
        with read(caller) as project:
            grants = gate.in_force(grant_check.with_signers(project, now), snapshots.uat(project))
        grant = next((each for each in grants if each["id"] == named), None)
        fault = grant and gate.fault(grant, now)
        if grant and not fault and sorted(set(grant["scope"]["issueIds"])) == numbers:
            return
        cause = (
            f"Grant {named} {gate.FAULTS[fault] if fault else 'is for other issues' if grant else 'does not exist'}."
        )
    grant_them = command("authz:grant", "--operations", "pr", "--issues", ",".join(map(str, numbers)), "--confirm")
    message = f"One pull request would close {', '.join(map(str, sorted(issues)))}. {cause}"
    raise Refusal("one-pr-unit", message, f"A person must run: {grant_them}\nThen add --one-pr-unit ID.")


def _as_json(hit: Hit) -> Object:
    named = {"issue": hit.issue.number, "repo": hit.issue.repo or None}
    return named | {"class": hit.kind, "source": hit.source, "text": hit.words}
