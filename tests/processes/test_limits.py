"""Input at or past a limit gets an answer within 1 GB of address space."""

import sys

import pytest

from tests.support.world import XLEDGER
from xledger.ledger.store import event_files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux holds a process to its address space")

MIB = 1 << 20
EVENT_FILE = event_files.path_of("0" * 32)
DEFINITION = "xbrief/PROJECT-DEFINITION.xbrief.json"
LINE = b'{"id":"a","envelope":{},"data":'


@pytest.mark.parametrize(
    ("path", "parts", "verb", "said"),
    [
        (EVENT_FILE, (b"", b"\n", 255, b""), ["status"], "its name is not the hash"),
        (EVENT_FILE, (LINE, b"x", 255, b"}"), ["status"], "130 MiB for one"),
        (DEFINITION, (b'{"plan": {"x": [', b"{},", 20, b"{}]}}"), ["status"], "5,000,000 keys and values"),
        ("in", (b"[", b"{},", 80, b"{}]"), ["cache:fetch-all", "--from-file=in"], "5,000,000 keys and values"),
        ("in", (b"", b"{}\n", 20, b""), ["import", "beads", "in"], "200,000 lines"),
        ("in", (b"", b"x\n", 20, b""), ["ledger:import", "in"], "not sound events"),
        ("in", (b"", b"\n", 100, b""), ["ledger:import", "in"], "not sound events"),
    ],
)
def test_a_large_file(repo, path, parts, verb, said):
    start, unit, mebitimes, end = parts
    file = repo.put(path, start + unit * (mebitimes * MIB) + end)
    result = repo.spawn(*verb, program=("sh", "-c", 'ulimit -v 1048576; exec "$0" "$@"', XLEDGER))
    file.unlink()
    assert (said in result.out + result.err, "Traceback" in result.err) == (True, False), result
