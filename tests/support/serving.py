"""`xledger serve` as a real process, and plain HTTP to it."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

from tests.support.world import ATTACH_TERMINAL, XLEDGER


class Server:
    def __init__(self, process, first_line):
        self.process, self.first_line = process, first_line
        self.address = json.loads(first_line)["address"] if first_line.startswith("{") else first_line.strip()
        parts = urlsplit(self.address)
        self.host, self.token = parts.netloc, parts.query.removeprefix("token=")

    def open(self, path, method="GET", body=None, headers=None, **asked):
        connection = HTTPConnection(self.host, timeout=60)
        connection.request(method, f"{path}?{urlencode({'token': self.token, **asked})}", body, headers or {})
        return connection

    def request(self, *args, **options):
        with closing(self.open(*args, **options)) as connection:
            response = connection.getresponse()
            content = response.read()
        return response.status, json.loads(content) if content.startswith(b"{") else content

    def view(self, name, **asked):
        status, answer = self.request(f"/api/view/{name}", **asked)
        assert status == 200, answer
        return answer["data"]

    def act(self, action, headers=None, **fields):
        headers = {"Origin": f"http://{self.host}"} if headers is None else headers
        return self.request("/api/act", "POST", json.dumps({"action": action, **fields}), headers)


@contextmanager
def serving(world, *flags, env=None):
    """With `--write` it runs on a terminal, where a person confirms it."""
    options = {"cwd": world.root, "env": os.environ | (env or {})}
    if "--write" in flags:
        import pty

        leader, follower = pty.openpty()
        argv, streams = [sys.executable, "-c", ATTACH_TERMINAL, XLEDGER], ("stdin", "stdout", "stderr")
        process = subprocess.Popen(
            [*argv, "serve", *flags], start_new_session=True, **options, **dict.fromkeys(streams, follower)
        )
        os.close(follower)
        os.write(leader, b"mint\n")
        printed = os.fdopen(leader, "rb")
    else:
        process = subprocess.Popen([XLEDGER, "serve", *flags], stdout=subprocess.PIPE, **options)
        printed = process.stdout
    with process, printed:
        try:
            line = printed.readline().decode()
            while "--write" in flags and "http://" not in line:
                line = printed.readline().decode()
            yield Server(process, line[line.index("http://") :] if "--write" in flags else line)
        finally:
            process.send_signal(signal.SIGINT if os.name == "posix" else signal.SIGTERM)
            try:
                process.wait(20)
            finally:
                process.kill()
