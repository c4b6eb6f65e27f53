"""What only GitHub and GitHub Enterprise do."""

from collections.abc import Iterator
from itertools import count
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from xledger.commands.adapters.forge.forge import Forge
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.formats.pulls import CheckRun, Pull

_LINKED_ISSUES = """query($owner: String!, $name: String!, $number: Int!, $cursor: String) {
    repository(owner: $owner, name: $name) { pullRequest(number: $number) {
        closingIssuesReferences(first: 100, after: $cursor) {
            nodes { number repository { nameWithOwner } } pageInfo { hasNextPage endCursor }
    } } } }"""
_CANCEL_AUTO_MERGE = """mutation($id: ID!) {
    disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }"""


class GitHub(Forge):
    def add_label(self, ref: Ref, label: str) -> None:
        self._api.tell("POST", f"{self._issue_path(ref)}/labels", {"labels": [label]})

    def remove_label(self, ref: Ref, label: str) -> None:
        self._api.tell("DELETE", f"{self._issue_path(ref)}/labels/{quote(label, safe='')}")

    def pulls_from(self, repo: Repo, branch: str, state: str) -> list[Pull]:
        path = f"{self._path(repo)}/pulls"
        head = f"{self.repository(repo.name).name.partition('/')[0]}:{branch}"
        return list(self._api.all(path, Pull.model_validate, state=state, head=head))

    def checks(self, repo: Repo, commit: str) -> list[CheckRun]:
        runs = self._api.all(f"{self._path(repo)}/commits/{commit}/check-runs", CheckRun.of_run, key="check_runs")
        return [*runs, *super().checks(repo, commit)]

    def merge(self, pull: Pull, method: str) -> None:
        self._api.tell("PUT", f"{self._pull_path(pull.ref)}/merge", {"sha": pull.head, "merge_method": method})

    def cancel_auto_merge(self, pull: Pull) -> None:
        if pull.auto_merge:
            self._api.graphql(_CANCEL_AUTO_MERGE, {"id": pull.node_id}, itemgetter("disablePullRequestAutoMerge"))

    def _linked(self, pull: Pull) -> Iterator[Ref]:
        def page(data: Any) -> tuple[list[Ref], str | None]:
            found = data["repository"]["pullRequest"]["closingIssuesReferences"]
            issues = [Ref(each["repository"]["nameWithOwner"].lower(), each["number"]) for each in found["nodes"]]
            return issues, found["pageInfo"]["endCursor"] if found["pageInfo"]["hasNextPage"] else None

        owner, name = pull.repo.split("/")
        variables: Object = {"owner": owner, "name": name, "number": pull.number}
        for pages in count():
            self._api.require_an_end(pages)
            issues, variables["cursor"] = self._api.graphql(_LINKED_ISSUES, variables, page)
            yield from issues
            if variables["cursor"] is None:
                return

    def _title_fields(self, title: str, *, draft: bool) -> Object:
        return {"title": title, "draft": draft}
