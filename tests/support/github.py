"""A loopback server that answers as GitHub's documentation says it does."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

REPO = "octo/app"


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


class Handler(BaseHTTPRequestHandler):
    def answer(self):
        server, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        server.requests.append((self.command, self.path))
        failure = server.failures.pop(len(server.requests), None)
        status, content, headers = failure or self.route(url.path.split("/")[3:], parse_qs(url.query), body)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    do_GET = do_POST = do_PATCH = answer

    def route(self, path, query, body):
        server = self.server
        if self.headers["Authorization"] != "token secret-token":
            return 401, {"message": "Bad credentials"}, {}
        match self.command, path:
            case "GET", ["user"]:
                return 200, {"login": "ann"}, {}
            case "POST", []:
                nodes = [{"number": n, "repository": {"nameWithOwner": repo}} for repo, n in server.closing]
                pull = {"closingIssuesReferences": {"nodes": nodes, "pageInfo": {"hasNextPage": False}}}
                return 200, {"data": {"repository": {"pullRequest": pull}}}, {}
            case "GET", ["repos", _, _]:
                return 200, {}, {}
            case "GET", ["repos", _, _, "issues"]:
                [state], [size], [page] = query["state"], query["per_page"], query.get("page", ["1"])
                found = [each for each in server.issues.values() if state in ("all", each["state"])]
                end, link = int(page) * int(size), f"{server.url}/repos/{REPO}/issues?state={state}&per_page={size}"
                more = {"Link": f'<{link}&page={int(page) + 1}>; rel="next"'} if end < len(found) else {}
                return 200, found[end - int(size) : end], more
            case _, ["repos", _, _, "issues", number] if int(number) in server.issues:
                server.issues[int(number)].update(body or {})
                return 200, server.issues[int(number)], {}
            case _, ["repos", _, _, "issues", _, "comments"]:
                server.comments += [body] if body else []
                return 200, server.comments, {}
        return 404, {"message": "Not Found"}, {}

    def log_message(self, *args):
        pass


@contextmanager
def serving():
    """`failures` maps the number of a request to the answer that it gets instead."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/api/v3"
        server.issues, server.failures, server.requests, server.comments, server.closing = {}, {}, [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
