import json
import os
import socket
from contextlib import suppress

import psutil
import pytest

from tests.real.hosts.model import Model
from tests.real.hosts.programs import HOSTS
from tests.support.world import XLEDGER
from xledger.ledger.formats.host_settings import HOSTS as SETTINGS

_INTERNET = (socket.AF_INET, socket.AF_INET6)


@pytest.fixture
def model():
    # Some kernels put idle tunnel devices into every namespace, so it is the addresses that tell.
    addresses = {each.address for found in psutil.net_if_addrs().values() for each in found if each.family in _INTERNET}
    if os.name != "posix" or addresses - {"127.0.0.1", "::1"} or not addresses:
        pytest.skip("a host runs only in a network namespace with nothing but loopback: use make test-real")
    model = Model()
    yield model
    model.close()


@pytest.fixture(params=HOSTS)
def host(request, model, tmp_path):
    host = HOSTS[request.param](model, tmp_path / "home")
    yield host
    for process in psutil.process_iter():  # Codex leaves a server running, which it has copied into the home folder
        with suppress(psutil.Error):
            if process.environ().get("HOME") == str(host.home):
                process.kill()


@pytest.fixture
def project(host, repo, request):
    """A project as a user sets it up for the host, with the scope `door` ready. Only src/ is in its file scope."""
    repo.edit(repo.create("Door", "It locks"), metadata={"swarm": {"file_scope": ["src/**"]}})
    repo.ok("scope:promote", "door")
    repo.put("src/door.py", "")
    assert host.command(repo, XLEDGER, "init", "--hooks", "--host", host.name).code == 0
    if request.node.get_closest_marker("mcp") is None:  # starting the server would be a third of the test's work
        _without_mcp_server(repo.root / SETTINGS[host.name].mcp_path)
    repo.commit()
    repo.git("switch", "-c", "work")
    host.trust(repo)
    return repo


def _without_mcp_server(path):
    if path.suffix == ".toml":
        path.write_text(path.read_text() + "enabled = false\n")
    else:
        path.write_text(json.dumps(json.loads(path.read_text()) | {"mcpServers": {}}))


def pytest_configure(config):
    config.addinivalue_line("markers", "mcp: the test calls the MCP server")


def only(*names):
    """For a test of a feature that only these hosts have."""
    return pytest.mark.parametrize("host", names, indirect=True)
