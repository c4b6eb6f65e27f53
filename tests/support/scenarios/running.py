"""Running a verb's scenarios once, for every test that asks for them."""

import json
import os
from importlib import import_module
from pathlib import Path

from tests.support import github
from tests.support.scenarios.stage import PREPARATIONS, Stage
from tests.support.world import XLEDGER

SUBJECTS = (
    "scopes",
    "planning",
    "reviews",
    "triage",
    "delivery",
    "roadmaps",
    "sessions",
    "mcp",
    "authority",
    "gates",
    "reports",
    "history",
    "project",
)
for subject in SUBJECTS:
    import_module(f"tests.support.scenarios.{subject}")


def record_path(base_folder, verb):
    return Path(base_folder) / "scenarios" / f"{verb.replace(':', '_')}.json"


def record_of(verb, request):
    """What the verb's example and scenarios gave. It is kept in a file, which xdist's workers share."""
    base = request.getfixturevalue("tmp_path_factory").getbasetemp()
    path = record_path(base.parent if hasattr(request.config, "workerinput") else base, verb)
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        unfinished = path.with_suffix(f".{os.getpid()}")
        unfinished.write_text(json.dumps(_run(verb, request.getfixturevalue)))
        unfinished.replace(path)
    return json.loads(path.read_text())


def _run(verb, fixture):
    assert verb in PREPARATIONS, f"{verb} has no preparation. Add one under tests/support/scenarios/."
    start, prepare = PREPARATIONS[verb]
    patch, clock, home = fixture("monkeypatch"), fixture("clock"), fixture("tmp_path") / "home"
    fixture("person")
    home.mkdir()
    with github.serving() as server:
        environment = {
            "HOME": str(home),
            "SHELL": "/bin/sh",  # session:start reports it
            "PATH": f"{Path(XLEDGER).parent}{os.pathsep}{os.environ['PATH']}",
            "GIT_CONFIG_PARAMETERS": "'maintenance.auto=false'",  # it would write while the project is copied
            "GITHUB_API_URL": server.url,
            "GH_TOKEN": "secret-token",
            "NO_PROXY": "127.0.0.1",
            "no_proxy": "127.0.0.1",
        }
        for name, value in environment.items():
            patch.setenv(name, value)
        stage = Stage(fixture(start).root, verb, clock, server, patch)
        stage.see("an unknown flag", "--no-such-flag")
        prepare(stage)
    return stage.record
