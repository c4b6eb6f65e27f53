"""What only Gitea and Forgejo do."""

from collections.abc import Iterable

from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.adapters.forge.forge import Forge
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.formats.pulls import Pull
from xledger.ledger.pull import closing

_LABEL_COLOUR = "#fbca04"


class Gitea(Forge):
    def add_label(self, ref: Ref, label: str) -> None:
        """Unlike GitHub, Gitea does not make a label that is missing."""
        labels = f"{self._path(ref.home)}/labels"
        known = self._labels(labels).get(label)
        number = known or self._api.send("POST", labels, {"name": label, "color": _LABEL_COLOUR}, lambda e: e["id"])
        self._api.tell("POST", f"{self._issue_path(ref)}/labels", {"labels": [number]})

    def remove_label(self, ref: Ref, label: str) -> None:
        labels = f"{self._issue_path(ref)}/labels"
        if number := self._labels(labels).get(label):
            self._api.tell("DELETE", f"{labels}/{number}")

    def pulls_from(self, repo: Repo, branch: str, state: str) -> list[Pull]:
        found = self._api.all(f"{self._path(repo)}/pulls", Pull.model_validate, state=state)
        own = (each for each in found if each.branch == branch and not each.is_from_fork)
        return sorted(own, key=lambda each: -each.number)

    def merge(self, pull: Pull, method: str) -> None:
        self._api.tell("POST", f"{self._pull_path(pull.ref)}/merge", {"Do": method, "head_commit_id": pull.head})

    def cancel_auto_merge(self, pull: Pull) -> None:
        try:
            self._api.tell("DELETE", f"{self._pull_path(pull.ref)}/merge")
        except ForgeFailed as failure:
            if not failure.is_not_found:
                raise

    def _linked(self, pull: Pull) -> Iterable[Ref]:
        """Gitea's API does not list them."""
        return (each.issue for each in closing.hits(pull.body))

    def _title_fields(self, title: str, *, draft: bool) -> Object:
        return {"title": f"WIP: {title}" if draft else title}

    def _labels(self, path: str) -> dict[str, int]:
        return dict(self._api.all(path, lambda each: (each["name"], each["id"])))
