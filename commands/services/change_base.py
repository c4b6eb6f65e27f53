"""What the base of a change asks for. It is read from git, so that the change itself has no say in it."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from xledger.commands.adapters import git_delivery
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.delivery_branch import landing_branch, require_commit
from xledger.commands.work.project import Project
from xledger.ledger.errors import BadUsage
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import PROJECT_DEFINITION, places_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.policy.settings import values

if TYPE_CHECKING:
    from xledger.ledger.policy.fields import Policy


class Base(NamedTuple):
    ref: str
    commit: str
    fork: str
    """The latest commit that the change and the base share. The change is behind if that is not `commit`."""
    policy: "Policy"


def base_of(project: Project, ref: str | None) -> Base:
    ref, commit, fork = commits_of(project, ref)
    return Base(ref, commit, fork, policy_at(project.checkout, ref, commit))


def commits_of(project: Project, ref: str | None) -> tuple[str, str, str]:
    """The first three fields of `Base`. To read its policy takes longer, since the definition may list every scope."""
    checkout = project.checkout
    if checkout.repository is None:
        raise BadUsage("not-in-git", "This is no git checkout, so there is no change to check.", "Run git init.")
    ref = ref or landing_branch(project)
    commit = require_commit(project, ref, "--base-ref")
    if not (fork := git_delivery.fork_point(checkout, commit)):
        fix = "Fetch the whole history: git fetch --unshallow. With actions/checkout, set fetch-depth: 0."
        raise BadUsage("no-merge-base", f"HEAD and {ref} share no commit here.", fix)
    return ref, commit, fork


def policy_at(checkout: Checkout, ref: str, commit: str) -> "Policy":
    """`ref` is what a message calls the commit."""
    return values(definition_at(checkout, ref, commit))


@contextmanager
def signers_file(checkout: Checkout, base: Base) -> Iterator[str | None]:
    """A copy of the base's allowed signers, since a change could add its own key. None if the base names none."""
    if not (path := base.policy["allowedSigners"]):
        yield None
    elif not (inside := checkout.inside(checkout.full(path))):
        yield checkout.full(path)
    else:
        with tempfile.TemporaryDirectory(prefix="xledger-") as folder:
            with open(copy := os.path.join(folder, "allowed_signers"), "wb") as file:
                file.write(git_delivery.content_at(checkout, base.commit, inside) or b"")
            yield copy


def definition_at(checkout: Checkout, ref: str, commit: str) -> Brief | None:
    for place in places_of(PROJECT_DEFINITION):
        if content := git_delivery.content_at(checkout, commit, place.path):
            try:
                return Brief.parse(exact_json.decode(content))
            except exact_json.Unreadable as cause:
                message = f"The policy of {ref} is unknown, because its {place.path} is unreadable: {cause}."
                raise BadUsage("bad-policy", message, f"A person must correct it on {ref}.") from cause
    return None
