"""A loopback server that answers as GitHub's published description says it does. Its pull requests are real git."""

import json
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from tests.support import github_shapes as shapes

REPO = "octo/app"
LOST = "lost"
"""In `failures`: the request takes effect, and the connection is closed without a reply."""

_PREFIX = "/api/v3"


def issue(number, **fields):
    return {
        "number": number,
        "title": f"Issue {number}",
        "state": "open",
        "body": None,
        "labels": [],
        "user": {"login": "ann"},
        "html_url": f"https://github.com/{REPO}/issues/{number}",
        "created_at": f"2026-01-01T00:00:{number % 60:02d}Z",
        **fields,
    }


def error(status, message, **headers):
    return status, {"message": message, "documentation_url": "https://github.invalid/docs"}, headers


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{_PREFIX}"
        self.repo, self.login, self.origin = REPO, "ann", None
        """The repository's name today, the token's owner or None for an app, and the bare repository."""
        self.issues, self.pulls, self.comments, self.closing = {}, {}, [], []
        self.transferred, self.deleted, self.elsewhere = {}, set(), {}
        """By its number, where an issue went; the numbers of deleted ones; and other repositories' issues."""
        self.checks, self.statuses = {"test": "success"}, {}
        """Every commit has these."""
        self.page_size = 100
        self.failures, self.before = {}, {}
        """By a request's number, or by its method and the end of its path: its answer, or what happens just before."""
        self.requests, self.exchanges, self.tokens = [], [], set()
        self.lock = threading.Lock()

    def git(self, *args):
        return subprocess.run(
            ["git", *args], cwd=self.origin, capture_output=True, text=True, check=True
        ).stdout.strip()

    def add_pull(self, number, branch="work", **fields):
        self.pulls[number] = {
            "number": number,
            "branch": branch,
            "base": "main",
            "title": "Work",
            "body": None,
            "by": "ann",
            "state": "open",
            "draft": False,
            "mergeable": True,
            "auto_merge": False,
            "fork": None,
            "head": "1" * 40,
            "merged_at": None,
            "merge_commit_sha": None,
            "reviews": [],
            "messages": [],
            **fields,
        }
        return self.current(number)

    def current(self, number):
        """The pull request, with the head that its branch has now."""
        pull = self.pulls[number]
        if self.origin and pull["state"] == "open":
            pull["head"] = self.git("rev-parse", f"refs/heads/{pull['branch']}")
            self.git("update-ref", f"refs/pull/{number}/head", pull["head"])
            listing = self.git("log", "--reverse", "-z", "--format=%B", f"{pull['base']}..{pull['head']}")
            pull["messages"] = list(filter(None, listing.split("\0")))
        pull["commits"] = max(pull.get("commits", 0), len(pull["messages"]))
        return pull

    def review(self, number, state="APPROVED", by="bob", association="MEMBER", body=""):
        pull = self.current(number)
        said = {"state": state, "by": by, "association": association, "body": body}
        pull["reviews"].append(said | {"commit": pull["head"]})

    def comment(self, number, body, by=None, association="MEMBER"):
        made = {"id": len(self.comments) + 1, "on": number, "body": body, "association": association}
        self.comments.append(made | {"by": by or self.login or "actions[bot]"})
        return self.comments[-1]

    def merge(self, number, method="squash"):
        pull = self.current(number)
        tree = self.git("merge-tree", "--write-tree", pull["base"], pull["head"])
        parents = ["-p", pull["base"], *(["-p", pull["head"]] if method == "merge" else [])]
        commit = self.git("commit-tree", tree, *parents, "-m", f"{pull['title']} (#{number})")
        self.git("update-ref", f"refs/heads/{pull['base']}", commit)
        pull.update(state="closed", merged_at=shapes.TIME, merge_commit_sha=commit, mergeable=None)
        return commit

    def asked(self, method, ending):
        return sum(each == method and urlsplit(path).path.endswith(ending) for each, path in self.requests)


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, url = self.server, urlsplit(self.path)
        self.query = dict(parse_qsl(url.query))
        self.body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        with server.lock:
            server.requests.append((self.command, self.path))
            server.tokens.add(self.headers["Authorization"])
            keys = [len(server.requests), f"{self.command} {url.path.rpartition('/')[2]}"]
            for key in keys:
                server.before.pop(key, lambda: None)()
            failure = next((server.failures.pop(key) for key in keys if key in server.failures), None)
            path = [unquote(each) for each in url.path.removeprefix(_PREFIX).split("/")[1:]]
            status, content, headers = self.route(path) if failure in (None, LOST) else failure
            server.exchanges.append(
                (self.command, url.path.removeprefix(_PREFIX), self.query, self.body, status, content)
            )
        if failure == LOST:
            return
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = answer

    def route(self, path):
        server = self.server
        if self.headers["Authorization"] != "token secret-token":
            return error(401, "Bad credentials")
        match path:
            case ["user"] if server.login:
                return 200, shapes.profile(server.login), {}
            case ["user"]:
                return error(403, "Resource not accessible by integration")
            case ["api", "graphql"]:
                return 200, {"data": self.graphql(self.body["variables"])}, {}
            case ["repos", owner, name, *rest] if f"{owner}/{name}".lower() == server.repo:
                return self.in_repository(rest)
            case ["repositories", "1", *rest]:
                return self.in_repository(rest)
            case ["repos", owner, name, *rest] if f"{owner}/{name}" == REPO:  # it has been renamed
                return self.moved("/".join(["/repositories/1", *rest]))
            case ["repos", owner, name]:
                return 200, shapes.repository(f"{owner}/{name}"), {}
            case ["repos", owner, name, "issues", number] if f"{owner}/{name}#{number}" in server.elsewhere:
                return 200, shapes.issue(server.elsewhere[f"{owner}/{name}#{number}"]), {}
        return error(404, "Not Found")

    def in_repository(self, path):
        server = self.server
        match self.command, path:
            case "GET", []:
                return 200, shapes.repository(server.repo), {}
            case "GET", ["issues"]:
                found = (each for each in server.issues.values() if self.query["state"] in ("all", each["state"]))
                labelled = (each for each in found if self.query.get("labels") in (None, *each["labels"]))
                return self.paged([self.issue(each) for each in labelled])
            case "PATCH", ["issues", "comments", number]:
                server.comments[int(number) - 1].update(self.body)
                return 200, shapes.comment(server.comments[int(number) - 1]), {}
            case _, ["issues", number, *rest]:
                return self.on_issue(int(number), rest)
            case "GET", ["pulls"]:
                branch, state = self.query.get("head", "").partition(":")[2], self.query["state"]
                found = [
                    n
                    for n, each in server.pulls.items()
                    if branch in ("", each["branch"]) and state in ("all", each["state"])
                ]
                return self.paged([shapes.pull(server.repo, server.current(n), in_a_list=True) for n in found[::-1]])
            case "POST", ["pulls"]:
                if any(e["branch"] == self.body["head"] and e["state"] == "open" for e in server.pulls.values()):
                    return error(422, "Validation Failed")
                fields = {key: self.body[key] for key in ("base", "title", "body", "draft")}
                number = max([417, *server.pulls]) + 1
                return 201, shapes.pull(server.repo, server.add_pull(number, self.body["head"], **fields)), {}
            case _, ["pulls", number, *rest] if int(number) in server.pulls:
                return self.on_pull(server.current(int(number)), rest)
            case "GET", ["commits", sha, "check-runs"]:
                runs = [shapes.check_run(sha, *each) for each in server.checks.items()]
                return self.paged(runs, lambda page: {"total_count": len(runs), "check_runs": page})
            case "GET", ["commits", sha, "status"]:
                found = [shapes.status(*each) for each in server.statuses.items()]
                return self.paged(found, lambda page: shapes.combined_status(server.repo, sha, page, len(found)))
        return error(404, "Not Found")

    def on_issue(self, number, path):
        server, found = self.server, self.server.issues.get(number)
        if number in server.transferred:
            return self.moved("/".join(["/repos", server.transferred[number].replace("#", "/issues/"), *path]))
        if number in server.deleted:
            return error(410, "This issue was deleted")
        match self.command, path:
            case "GET" | "PATCH", [] if found:
                found.update(self.body or {})
                return 200, self.issue(found), {}
            case "GET", ["comments"]:
                return self.paged([shapes.comment(each) for each in server.comments if each["on"] == number])
            case "POST", ["comments"]:
                return 201, shapes.comment(server.comment(number, self.body["body"])), {}
            case "POST" | "DELETE", ["labels", *name] if found:
                found["labels"] = [e for e in found["labels"] if e not in name] + (self.body or {}).get("labels", [])
                return 200, [shapes.label(each) for each in found["labels"]], {}
        return error(404, "Not Found")

    def on_pull(self, pull, path):
        server = self.server
        match self.command, path:
            case "GET" | "PATCH", []:
                pull.update(self.body or {})
                return 200, shapes.pull(server.repo, pull), {}
            case "GET", ["commits"]:
                return self.paged([shapes.commit(pull["head"], each) for each in pull["messages"]])
            case "GET", ["reviews"]:
                return self.paged([shapes.review(*each) for each in enumerate(pull["reviews"], 1)])
            case "PUT", ["merge"] if pull["state"] != "open" or not pull["mergeable"]:
                return error(405, "Pull Request is not mergeable")
            case "PUT", ["merge"] if self.body.get("sha", pull["head"]) != pull["head"]:
                return error(409, "Head branch was modified. Review and try the merge again.")
            case "PUT", ["merge"]:
                commit = server.merge(pull["number"], self.body["merge_method"])
                return 200, {"sha": commit, "merged": True, "message": "Merged"}, {}
        return error(404, "Not Found")

    def graphql(self, variables):
        server = self.server
        if "id" in variables:
            server.pulls[int(variables["id"].removeprefix("N_"))]["auto_merge"] = False
            return {"disablePullRequestAutoMerge": {"clientMutationId": None}}
        start = int(variables.get("cursor") or 0)
        end = start + server.page_size
        nodes = [
            {"number": number, "repository": {"nameWithOwner": repo}} for repo, number in server.closing[start:end]
        ]
        page = {"nodes": nodes, "pageInfo": {"hasNextPage": end < len(server.closing), "endCursor": str(end)}}
        return {"repository": {"pullRequest": {"closingIssuesReferences": page}}}

    def issue(self, fields):
        return shapes.issue(fields | {"html_url": fields["html_url"].replace(f"/{REPO}/", f"/{self.server.repo}/")})

    def paged(self, entries, wrapped=lambda page: page):
        size, number = min(int(self.query["per_page"]), self.server.page_size), int(self.query.get("page", 1))
        link = f"{self.server.url.removesuffix(_PREFIX)}{urlsplit(self.path).path}"
        link += f"?{urlencode(self.query | {'page': number + 1})}"
        more = {"Link": f'<{link}>; rel="next"'} if number * size < len(entries) else {}
        return 200, wrapped(entries[(number - 1) * size : number * size]), more

    def moved(self, path):
        query = f"?{urlencode(self.query)}" if self.query else ""
        return error(
            301 if self.command == "GET" else 307, "Moved Permanently", Location=self.server.url + path + query
        )

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    with GitHub() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def use(server, patch):
    """Point xledger at the server. Even a test that should need no network must not reach the real GitHub."""
    settings = {"GITHUB_API_URL": server.url, "GH_TOKEN": "secret-token", "GH_REPO": REPO}
    for name, value in (settings | dict.fromkeys(("NO_PROXY", "no_proxy"), "127.0.0.1")).items():
        patch.setenv(name, value)


def host(server, world):
    """Give the project a remote, which the server's pull requests are of."""
    server.origin = world.root.with_name("origin.git")
    world.git("init", "--bare", server.origin)
    world.git("remote", "add", "origin", server.origin)
    world.git("push", "--set-upstream", "origin", "main")
