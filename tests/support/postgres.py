"""A real PostgreSQL server on loopback, in a scratch folder."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import textwrap
from contextlib import contextmanager
from pathlib import Path

from tests.support.world import until

INITDB = next(iter(sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), reverse=True)), None) or shutil.which("initdb")
PGBOUNCER = shutil.which("pgbouncer", path=os.pathsep.join([os.environ.get("PATH", ""), "/usr/sbin"]))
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
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories={self.folder}"
        self._run("pg_ctl", "-w", "-l", "log", "-o", options, "start")

    def crash(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def sql(self, statement, *values):
        import psycopg

        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(statement, values or None)
            return cursor.fetchall() if cursor.description else None

    @contextmanager
    def behind_pgbouncer(self):
        """The address of a pooler that gives each transaction the next of its connections."""
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        (self.folder / "users").write_text(f'"hub" "{PASSWORD}"\n')
        settings = f"""
            [databases]
            postgres = host=127.0.0.1 port={self.port}
            [pgbouncer]
            listen_addr = 127.0.0.1
            listen_port = {port}
            unix_socket_dir =
            auth_type = plain
            auth_file = users
            pool_mode = transaction
            server_round_robin = 1
            server_login_retry = 0
        """
        (self.folder / "pgbouncer.ini").write_text(textwrap.dedent(settings))
        argv = [PGBOUNCER, "--quiet", "pgbouncer.ini"]
        with subprocess.Popen(argv, cwd=self.folder, user=self.user) as process:
            try:
                until(lambda: _is_listening(port))
                yield self.url.replace(f":{self.port}/", f":{port}/")
            finally:
                process.kill()

    def _run(self, program, *args):
        argv = [Path(INITDB).with_name(program), "-D", "data", *args]
        subprocess.run(argv, cwd=self.folder, user=self.user, check=True, stdout=subprocess.DEVNULL)


def _is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def server():
    with tempfile.TemporaryDirectory() as folder:
        started = Server(folder)
        started.start()
        try:
            yield started
        finally:
            started.crash()
