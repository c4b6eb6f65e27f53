"""The stand-in for GitHub, and xledger's requests to it, against GitHub's published descriptions of its APIs."""

import json
import re
from contextlib import suppress

import pytest
from graphql import build_client_schema, graphql_sync
from jsonschema import Draft202012Validator

from tests.support.delivering import PULL, story
from tests.support.github import LOST, REPO, error, issue
from tests.support.world import REPOSITORY
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.failure import ForgeFailed
from xledger.commands.adapters.forge.forge import Forge
from xledger.commands.adapters.locate import locate
from xledger.ledger.formats.github import Repository, issue_of
from xledger.ledger.formats.issues import Ref, Repo
from xledger.ledger.formats.pulls import CheckRun, Comment, Pull, PullReview

OCTOKIT = REPOSITORY / ".tools/node_modules/@octokit"
ANYWHERE = (301, 307, 401, 403, 429)
"""GitHub's guides say that any request can get these, and its description lists them only here and there."""


def as_json_schema(node):
    """OpenAPI 3.0 has `nullable`, where JSON Schema has the type null."""
    return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True and node.pop("nullable") else node


class Description:
    def __init__(self):
        text = (OCTOKIT / "openapi/generated/api.github.com.json").read_text("utf-8")
        self.rest = json.loads(text, object_hook=as_json_schema)
        graph = json.loads((OCTOKIT / "graphql-schema/schema.json").read_bytes())
        self.graph = build_client_schema(graph.get("data", graph), assume_valid=True)

    def followed(self, node):
        if "$ref" not in node:
            return node
        _, _, kind, name = node["$ref"].split("/")
        return self.rest["components"][kind][name]

    def faults(self, value, schema):
        validator = Draft202012Validator(schema | {"components": self.rest["components"]})
        return [f"{each.json_path}: {each.message[:200]}" for each in validator.iter_errors(value)]

    def operation(self, method, path):
        path = path.replace("/repositories/1", f"/repos/{REPO}")
        matching = (each for each in self.rest["paths"] if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path))
        candidates = [each for each in matching if method.lower() in self.rest["paths"][each]]
        return self.rest["paths"][min(candidates, key=lambda each: each.count("{"))][method.lower()]

    def faults_of(self, method, path, query, body, status, reply):
        if path == "/api/graphql":
            result = graphql_sync(self.graph, body["query"], reply["data"], variable_values=body["variables"])
            return result.errors or ["The reply has other fields than were asked for"] * (result.data != reply["data"])
        operation = self.operation(method, path)
        known = {self.followed(each)["name"] for each in operation.get("parameters", ())}
        found = [f"There is no parameter {name}" for name in query.keys() - known]
        if body is not None:
            found += self.faults(body, operation["requestBody"]["content"]["application/json"]["schema"])
        if status in ANYWHERE:
            return found + self.faults(reply, {"$ref": "#/components/schemas/basic-error"})
        response = self.followed(operation["responses"][str(status)])
        return found + self.faults(reply, response["content"]["application/json"]["schema"])

    def example(self, name):
        return self.rest["components"]["examples"][name]["value"]


@pytest.fixture(scope="module")
def description():
    return Description()


def test_every_request_and_reply_is_as_described(hosted, github, description):
    story(hosted)
    hosted.git("push", "origin", "HEAD")
    github.issues = {number: issue(number, labels=["bug"]) for number in (1, 2, 3)}
    github.page_size, github.closing = 1, [(REPO, 1), (REPO, 2)]
    github.checks, github.statuses = {"a": "success", "b": "queued"}, {"c": "pending", "d": "error"}
    github.deleted, github.transferred = {4}, {5: "other/app#7"}
    github.elsewhere["other/app#7"] = issue(7, html_url="https://github.com/other/app/issues/7")
    github.repo = "octo/shop"  # so that each request under the old name is redirected
    github.failures[1] = error(403, "API rate limit exceeded", **{"retry-after": "0"})
    repo, used = Repo(REPO), set()
    with connected(locate(str(hosted.root))) as connection:

        def ask(name, *args):
            used.add(name)
            return getattr(connection, name)(*args)

        assert (ask("login"), ask("repository", REPO).name) == ("ann", "octo/shop")
        assert ask("page", ask("first_page", repo, "open", 100))[1]
        found, _ = ask("issue", repo.ref(1))
        assert (ask("issue", repo.ref(5))[1].repo, ask("numbers_labelled", repo, "bug")) == ("other/app", {1, 2, 3})
        for name in ("add_label", "remove_label"):
            ask(name, repo.ref(1), "status:claimed")
        ask("close_as_not_planned", repo.ref(1), found)
        first, _ = (ask("comment", repo.ref(1), each) for each in "ab")
        ask("edit_comment", repo, first.id, "c")
        assert [each.body for each in ask("comments", repo.ref(1))] == ["c", "b"]
        pull = ask("open_pull", repo, "rate-limit", "main", "Title", "Body")
        ask("edit_pull", pull, {"body": "Other"})
        for state in ("CHANGES_REQUESTED", "APPROVED"):
            github.review(PULL, state)
        github.pulls[PULL]["auto_merge"] = True
        ask("open_pulls", repo)
        ask("cancel_auto_merge", ask("pulls_from", repo, "rate-limit", "open")[0])
        counts = [
            ask("reviews", pull),
            ask("closed_by", pull),
            ask("checks", repo, pull.head),
            ask("commit_messages", pull),
        ]
        assert list(map(len, counts)) == [2, 2, 4, 1]
        hosted.commit()
        hosted.git("push", "origin", "HEAD")
        moved = ask("pull", Ref(REPO, PULL))
        for failure, args in (
            (None, ("merge", pull, "squash")),
            (LOST, ("merge", moved, "squash")),
            (None, ("merge", moved, "merge")),
        ):
            github.failures["PUT merge"] = failure
            with pytest.raises(ForgeFailed):
                ask(*args)
        for number in (4, 6):
            with suppress(ForgeFailed):
                ask("issue", repo.ref(number))
        assert ask("pull", pull.ref).is_merged

    assert used | {"is_same", "require_own"} == {name for name in vars(Forge) if not name.startswith("_")}
    assert {each[4] for each in github.exchanges} == {200, 201, 301, 307, 403, 404, 405, 409, 410}
    assert [(*each[:2], faults) for each in github.exchanges if (faults := description.faults_of(*each))] == []


def test_a_reply_that_is_not_as_described_is_caught(description):
    asked = ("PUT", f"/repos/{REPO}/pulls/1/merge", {"limit": 1}, {"merge_method": "fold"}, 200, {"merged": "yes"})
    assert len(description.faults_of(*asked)) == 5


def test_githubs_own_examples_are_read(description):
    pull = Pull.model_validate(description.example("pull-request"))
    assert (pull.repo, pull.branch, pull.is_merged) == ("octocat/hello-world", "new-topic", True)
    assert [Pull.model_validate(each).number for each in description.example("pull-request-simple-items")] == [1347]
    assert [PullReview.model_validate(e).decision for e in description.example("pull-request-review-items")] == [
        "approved"
    ]
    assert [Comment.model_validate(each).is_by_the_team for each in description.example("issue-comment-items")] == [
        True
    ]
    assert [CheckRun.of_run(each).state for each in description.example("check-run-paginated")["check_runs"]] == [
        "green"
    ]
    assert {CheckRun.of_status(each).state for each in description.example("combined-commit-status")["statuses"]} == {
        "green"
    }
    assert (
        issue_of(description.example("issue")).labels,
        Repository.model_validate(description.example("full-repository")).hosts,
    ) == (["bug"], {"github.com"})
