"""A real Gitea on loopback, in a scratch folder, with one user who owns a repository and one who reviews."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tests.support.world import REPOSITORY, until

PROGRAM = REPOSITORY / ".tools/conda/bin/gitea"

_SETTINGS = """
RUN_USER = {user}
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[api]
MAX_RESPONSE_ITEMS = 4
[log]
LEVEL = Warn
"""


class Gitea:
    def __init__(self, folder):
        import pwd

        self.folder = Path(folder)
        self.user = "nobody" if os.geteuid() == 0 else None  # it will not run as root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.url, self.tokens = f"http://127.0.0.1:{port}", {}
        shutil.copy(PROGRAM, folder)  # that user may not be able to reach it where it is
        name = self.user or pwd.getpwuid(os.geteuid()).pw_name
        (self.folder / "app.ini").write_text(_SETTINGS.format(user=name, folder=folder, port=port))
        for path in (self.folder, self.folder / "app.ini") if self.user else ():
            shutil.chown(path, self.user)
        self.start("migrate").wait()
        for login in ("ann", "bob"):
            person = (f"--username={login}", f"--email={login}@example.invalid", "--password=not-a-secret")
            made = self.start("admin", "user", "create", *person, "--must-change-password=false", "--access-token")
            self.tokens[login] = made.communicate()[0].partition("successfully created...")[2].split()[0]

    def start(self, *args):
        argv = [self.folder / "gitea", "--config", self.folder / "app.ini", *args]
        environment = {
            "HOME": str(self.folder),
            "PATH": "/usr/bin:/bin",
            "USER": self.user or os.environ.get("USER", ""),
        }
        output = subprocess.PIPE if args[0] == "admin" else subprocess.DEVNULL
        return subprocess.Popen(argv, cwd=self.folder, user=self.user, env=environment, stdout=output, text=True)

    def ask(self, method, path, body=None, by="ann"):
        headers = {"Authorization": f"token {self.tokens[by]}"}
        reply = httpx.request(
            method, f"{self.url}/api/v1{path}", json=body, headers=headers, trust_env=False, timeout=60
        )
        assert reply.is_success, reply.text
        return reply.json() if reply.content else None

    def host(self, world, name, patch):
        """Make `ann/NAME` the project's remote, and point xledger at this server. Returns the repository's path."""
        self.ask("POST", "/user/repos", {"name": name, "default_branch": "main"})
        self.ask("PUT", f"/repos/ann/{name}/collaborators/bob", {"permission": "write"})
        world.git(
            "remote", "add", "origin", f"{self.url.replace('//', '//ann:' + self.tokens['ann'] + '@')}/ann/{name}.git"
        )
        for variable, value in {"GITEA_SERVER_URL": self.url, "GITEA_TOKEN": self.tokens["ann"]}.items():
            patch.setenv(variable, value)
        for variable in ("NO_PROXY", "no_proxy"):
            patch.setenv(variable, "127.0.0.1")
        patch.delenv("GITHUB_API_URL", raising=False)
        world.git("push", "--set-upstream", "origin", "main")
        until(lambda: not self.ask("GET", f"/repos/ann/{name}")["empty"])  # it takes in a push a moment later
        return f"/repos/ann/{name}"


@contextmanager
def serving():
    with tempfile.TemporaryDirectory() as folder:
        gitea = Gitea(folder)
        with gitea.start("web") as process:
            try:
                for _ in range(600):
                    with suppress(httpx.TransportError):
                        gitea.ask("GET", "/version")
                        break
                    time.sleep(0.1)
                yield gitea
            finally:
                process.kill()
