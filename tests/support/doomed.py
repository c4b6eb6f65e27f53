"""Run xledger, and kill it at its Nth write boundary: before each commit, file write, rename or removal."""

import os
import signal
import sqlite3
import sys

from xledger.commands.cli import main


def run(root, fatal, args, environment, how="SIGKILL"):
    os.environ.clear()
    os.environ.update(environment)
    seen = 0

    def boundary():
        nonlocal seen
        seen += 1
        if seen == fatal:
            os.kill(os.getpid(), getattr(signal, how))

    def audit(event, details):
        writes = event == "open" and "x" in str(details[1])
        if (writes or event in ("os.rename", "os.remove")) and "__pycache__" not in str(details[0]):
            boundary()

    def traced(*args, connect=sqlite3.connect, **options):
        db = connect(*args, **options)
        db.set_trace_callback(lambda statement: statement == "COMMIT" and boundary())
        return db

    sqlite3.connect = traced
    sys.addaudithook(audit)
    os.chdir(root)
    sys.exit(main.run(args))
