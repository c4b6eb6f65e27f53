"""Pushing a branch, and opening the pull request whose description is its proof."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xledger.commands.adapters import git, git_remote, git_worktrees
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.services.change_base import base_of
from xledger.commands.services.check.contents import Contents
from xledger.commands.services.proof.show import proof_of
from xledger.commands.services.pulls import permission
from xledger.commands.services.pulls.head import names_for_grants
from xledger.commands.services.scopes.lookup import load
from xledger.commands.services.scopes.review_stream import review_of
from xledger.commands.services.service import service
from xledger.commands.services.triage import repos
from xledger.commands.work.standing.delivery import delivery_of
from xledger.commands.work.write import preview
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Repo
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull import closing, description
from xledger.ledger.scope.state import Scope
from xledger.ledger.wording import first_few, one_line
from xledger.projections.reports import proof_text

if TYPE_CHECKING:
    from xledger.commands.adapters.forge.forge import Forge
    from xledger.ledger.formats.pulls import Pull

_ACTION = "pr:open"
_LONGEST_TITLE = 250


class Wanted(NamedTuple):
    scopes: Sequence[str] = ()
    """By default, those that the branch works on."""
    repo: str | None = None
    base: str | None = None
    title: str | None = None
    draft: bool = False


class Opened(NamedTuple):
    pull: "Pull | None"
    """None in a dry run."""
    is_new: bool
    branch: str
    base: str
    title: str
    body: str
    scopes: list[str]

    def as_json(self) -> Object:
        pull = self.pull
        where = {"pr_number": pull and pull.number, "pr_url": pull and pull.url, "head_sha": pull and pull.head}
        said = {key: getattr(self, key) for key in ("branch", "base", "title", "body", "scopes")}
        return where | {"created": self.is_new, "dry_run": pull is None} | said


def open_pull(caller: Caller, wanted: Wanted, *, dry_run: bool = False) -> Opened:
    """If the branch has an open pull request, that gets the new commits and the new proof."""
    repo = repos.of_pulls(caller.checkout, wanted.repo)
    branch, base, scopes, ids = _change(caller, wanted)
    proofs = [proof_text.as_markdown(proof_of(caller, each.name)) for each in scopes]
    title = wanted.title or closing.disarmed(one_line("; ".join(each.brief.title for each in scopes)))[:_LONGEST_TITLE]
    body = description.with_proofs("", scopes, proofs, repo.name)
    opened = Opened(None, False, branch, base, title, body, [each.name for each in scopes])
    if dry_run:
        permission.require_may_publish(caller, _ACTION, repo.name, branch, ids, dry_run=True)
        return opened
    with connected(caller.checkout) as forge:
        pull = next(iter(forge.pulls_from(repo, branch, "open")), None)  # first, so that a bad token pushes nothing
        if pull and wanted.base not in (None, pull.base):
            raise Refusal("other-base", f"{pull.ref} is open from {branch}, for {pull.base}.", "Leave out --base.")
        permission.require_may_publish(caller, _ACTION, repo.name, branch, ids)
        git_remote.push(caller.checkout, head := git.head(caller.checkout), branch)
        if pull is None:
            return opened._replace(pull=open_once(forge, repo, branch, base, title, body, wanted.draft), is_new=True)
        fields = {"title": wanted.title or pull.title}
        fields["body"] = description.with_proofs(pull.body, scopes, proofs, repo.name)
        if fields != {"title": pull.title, "body": pull.body}:
            forge.edit_pull(pull, fields)
    if wanted.draft and not pull.draft:
        caller.warn(f"{pull.ref} was open already, and has not been made a draft.")
    pull = pull.model_copy(update=fields | {"head": head})
    return opened._replace(pull=pull, base=pull.base, title=pull.title, body=pull.body)


def open_once(forge: "Forge", repo: Repo, branch: str, base: str, title: str, body: str, draft: bool = False) -> "Pull":
    """A request whose reply was lost may have opened it, and so may someone else."""
    try:
        return forge.open_pull(repo, branch, base, title, body, draft=draft)
    except ForgeFailed:
        if found := forge.pulls_from(repo, branch, "open"):
            return found[0]
        raise


@service
def _change(caller: Caller, wanted: Wanted) -> tuple[str, str, list[Scope], list[str]]:
    """The branch, its base, its scopes, and the names by which a grant may refer to them."""
    with preview(caller) as work:
        branch, base = git.branch(caller.checkout), wanted.base or delivery_of(work.project).branch
        if branch in (None, base, delivery_of(work.project).branch):
            message = f"A pull request needs a branch of its own, and this checkout is on {branch or 'none'}."
            raise BadUsage("no-branch", message, "git switch --create NAME")
        fork = base_of(work.project, f"origin/{base}").fork
        scopes = [load(work, each) for each in wanted.scopes] or Contents(work, fork).worked_on
        if not scopes:
            raise Refusal("no-scope", f"{branch} starts or completes no scope.", command(_ACTION, "SCOPE"))
        left_by_runs = {path for each in scopes for path, _ in review_of(work, each).leftovers}
        left_by_runs |= {path for each in scopes for path in review_of(work, each).reports}
        uncommitted = (each for each in git_worktrees.uncommitted(caller.checkout) if not each.endswith("/"))
        if loose := [each for each in uncommitted if each not in left_by_runs]:
            message = f"The proof would be of work that the pull request lacks: {', '.join(first_few(loose, 5))}."
            raise Refusal("dirty-tree", message, "Commit it first: git add --all && git commit")
        if fork == git.head(caller.checkout):
            raise Refusal("no-commits", f"{branch} has no commit that {base} lacks.", "Commit the work first.")
        assert branch
        return branch, base, scopes, names_for_grants(work, scopes)
