import os
import shutil
import signal
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, Phase, settings

from tests.support import github as stand_in
from tests.support.world import DATA, World
from xledger.commands.adapters.terminal import AGENT_VARIABLES

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck, phases=[Phase.generate]
)
settings.register_profile("deep", settings.get_profile("quick"), derandomize=False, max_examples=1000, phases=Phase)
settings.load_profile("quick")


@pytest.fixture(autouse=True, scope="session")
def clean_environment():
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name in AGENT_VARIABLES or name.startswith(
                ("DEFT_", "XLEDGER_", "GIT", "GH_", "FORGEJO_", "CLAUDE", "CODEX_", "CURSOR_", "COPILOT_", "GEMINI_")
            ):
                patch.delenv(name)
        config = {"init.defaultBranch": "main", "user.name": "Test", "user.email": "test@example.invalid"}
        for number, (key, value) in enumerate(config.items()):
            patch.setenv(f"GIT_CONFIG_KEY_{number}", key)
            patch.setenv(f"GIT_CONFIG_VALUE_{number}", value)
        patch.setenv("GIT_CONFIG_COUNT", str(len(config)))
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GH_CONFIG_DIR", os.devnull)
        patch.setenv("GITHUB_API_URL", "http://127.0.0.1:9")  # so that no test can reach the real GitHub by default
        yield


@pytest.fixture(autouse=True, scope="session")
def children_can_be_interrupted():
    """A shell starts a background job with Ctrl-C ignored, which every process that a test starts would inherit."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.fixture
def empty(tmp_path):
    """A folder with no ledger."""
    return World(tmp_path / "project")


@pytest.fixture(scope="session")
def blank_database(tmp_path_factory):
    """Running the migrations is most of the time of a short test, so the usual fixtures start from a copy."""
    world = World(tmp_path_factory.mktemp("blank"))
    world.ok("ledger:import", os.devnull)
    return world.database


def start(world, blank_database):
    world.database.parent.mkdir(parents=True)
    shutil.copyfile(blank_database, world.database)
    world.sql("UPDATE instance SET id = lower(hex(randomblob(6)))")
    world.ok("init")
    return world


@pytest.fixture
def world(empty, blank_database):
    """A new project outside git."""
    return start(empty, blank_database)


@pytest.fixture
def repo(empty, blank_database):
    """A new project in git, committed."""
    empty.git("init")
    start(empty, blank_database).commit()
    return empty


@pytest.fixture
def real(empty):
    """Directive's own 321 briefs, not yet adopted."""
    for source in (DATA / "directive-project" / "vbrief").rglob("*.json"):
        target = empty.root / source.relative_to(DATA / "directive-project")
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)
    return empty


@pytest.fixture
def person(monkeypatch):
    """Verbs in this process take the caller for a person. The check itself is tested on a real terminal."""
    monkeypatch.setattr("xledger.commands.adapters.terminal._obstacle", lambda actor, confirm: None)
    monkeypatch.setattr("xledger.commands.adapters.terminal._typed", lambda: "mint")


@pytest.fixture
def github(monkeypatch):
    with stand_in.serving() as server:
        stand_in.use(server, monkeypatch)
        yield server


@pytest.fixture
def hosted(repo, github):
    """A project in git whose remote is on the stand-in for GitHub."""
    stand_in.host(github, repo)
    return repo


class Clock:
    def __init__(self):
        self.now = datetime(2026, 7, 1, 12, tzinfo=UTC)

    def advance(self, **span):
        self.now += timedelta(**span)


@pytest.fixture
def clock(monkeypatch):
    """The time for verbs that run in this process."""
    clock = Clock()
    monkeypatch.setattr("xledger.commands.adapters.clock.now", lambda: clock.now)
    return clock
