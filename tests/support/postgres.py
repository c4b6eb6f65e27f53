"""A real PostgreSQL server on loopback, in a scratch folder."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

INITDB = next(iter(sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), reverse=True)), None) or shutil.which("initdb")
PASSWORD = "not-for-output"


class Server:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it will not run as root
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"postgresql://hub:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        (self.folder / "password").write_text(PASSWORD)
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(
            "initdb", "-U", "hub", "--pwfile=password", "-A", "password", "-E", "UTF8", "--no-sync", "--no-locale"
        )

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories="
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def sql(self, statement, *values):
        import psycopg

        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    def _run(self, program, *args):
        argv = [Path(INITDB).with_name(program), "-D", "data", *args]
        subprocess.run(argv, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def server():
    with tempfile.TemporaryDirectory() as folder:
        started = Server(folder)
        started.start()
        try:
            yield started
        finally:
            started.crash()
