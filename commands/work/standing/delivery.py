"""The delivery branch, which finished work is merged into, and the event files that it holds."""

from collections.abc import Collection

from xledger.commands.adapters.git_refs import Refs
from xledger.commands.work.policy import current_settings
from xledger.commands.work.project import Project
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.store.event_files import path_of


class Delivery(NamedTuple):
    branch: str
    remote: str | None = None
    """The commit that `origin` has the branch at, as last fetched."""
    local: str | None = None

    @property
    def tip(self) -> str | None:
        """What has landed is what this commit holds. The local branch counts only where `origin` has none."""
        return self.remote or self.local


def delivery_of(project: Project, refs: Refs | None = None) -> Delivery:
    named = current_settings(project)["deliveryBranch"].current
    if project.checkout.repository is None:
        return Delivery(named or "main")
    refs = refs or Refs(project.checkout.repository)
    usual = (("refs/remotes/origin/", "master"), ("refs/remotes/origin/", "main"), ("refs/heads/", "main"))
    existing = (name for prefix, name in (*usual, ("refs/heads/", "master")) if refs.tip(prefix + name))
    branch = named or refs.default_branch() or next(existing, "main")
    return Delivery(branch, refs.tip(f"refs/remotes/origin/{branch}"), refs.tip(f"refs/heads/{branch}"))


def held_at(project: Project, commit: str | None, files: Collection[str]) -> set[str]:
    """Those of the event files, given by name, that the commit holds."""
    if not (commit and files):
        return set()
    from xledger.commands.adapters import git_delivery

    shards = sorted({path_of(name).rpartition("/")[0] for name in files})
    paths = git_delivery.paths_at(project.checkout, commit, shards)
    return {name for name in files if path_of(name) in paths}


def landed_files(project: Project, files: Collection[str]) -> set[str]:
    """Those of the event files that have landed. A revert may have deleted them since, but git undoes no event."""
    tip = delivery_of(project).tip
    held = held_at(project, tip, files)
    if tip and (others := {path_of(name): name for name in files if name not in held}):
        from xledger.commands.adapters import git_landing

        held |= {others[path] for path in git_landing.additions(project.checkout, tip, others)}
    return held


def newly_delivered(project: Project, delivery: Delivery, files: set[str]) -> set[str]:
    """Those of the files that the branch holds, on `origin` or here. Git is not asked again until a tip moves."""
    tips = sorted({*filter(None, (delivery.remote, delivery.local))})
    known_tips, undelivered = project.cache.get("undelivered") or ([], [])
    unknown = files.difference(undelivered) if known_tips == tips else files
    if not unknown:
        return set()
    delivered = {name for tip in tips for name in held_at(project, tip, unknown)}
    project.cache.set("undelivered", [tips, sorted(files - delivered)])
    return delivered
