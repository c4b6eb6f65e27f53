"""`xledger serve`, over plain HTTP. tests/real/test_page.py opens it in a browser."""

from contextlib import closing

from tests.support.serving import serving
from tests.support.world import posix_only


def test_it_answers_only_its_own_page_and_only_reads(repo):
    name = repo.create("A")
    count = repo.event_count()
    with serving(repo) as server:
        assert server.first_line.startswith("http://127.0.0.1:")
        for path in ("/", "/charts.js", "/api/view/now", "/api/changes"):
            for options in (
                {"token": ""},
                {"token": server.token[:-1] + "é"},
                {"headers": {"Host": "localhost.example.invalid"}},
                {"headers": {"Origin": "http://127.0.0.1:1"}},
                {"headers": {"Origin": "null"}},
            ):
                assert server.request(path, **options)[0] == 403, (path, options)
        assert server.request("/", headers={"Host": "localhost:9"})[0] == 200
        assert server.act("promote", scope=name)[1]["error"]["code"] == "read-only"
        for view, asked in (
            ("nothing", {}),
            ("now", {"at": "--all"}),
            ("board", {"active": "-1"}),
            ("flow", {"range": "soon"}),
            ("scope", {"scope": "../../x\0"}),
            ("scope", {"scope": name, "at": "2001-01-01"}),
            ("stream", {"stream": "lease/none"}),
        ):
            status, answer = server.request(f"/api/view/{view}", **asked)
            assert (status in (400, 409), bool(answer["error"]["fix"])) == (True, True), (view, asked)
        with closing(server.open("/api/changes")) as listener:
            pulses = (line for line in listener.getresponse() if line.startswith(b"data:"))
            first = next(pulses)
            assert repo.event_count() == count
            repo.ok("scope:promote", name)
            assert next(pulses) != first
        assert server.view("now")["totals"]["pending"] == 1
    assert server.process.returncode == 0


def test_only_a_person_can_let_it_write(world):
    assert world.refused("serve", "--write", exit_code=2)["code"] == "person-required"


def test_it_needs_a_ledger(empty):
    assert empty.refused("serve", exit_code=2)["code"] == "no-ledger"


@posix_only
def test_it_writes_through_the_gates_in_the_persons_name(repo):
    first, second = repo.create("A", then=["promote"]), repo.create("B")
    repo.ok("scope:activate", first, "--actor=ann")
    repo.ok("policy:set", "wipCap", "1")
    with serving(repo, "--write") as server:
        assert server.act("comment", headers={}, scope=first, text="Hello")[1]["error"]["code"] == "wrong-origin"
        assert server.act("promote", scope=second)[1]["error"]["code"] == "wip-cap"
        assert server.act("requeue", scope=first, reason="Mine")[1]["error"]["code"] == "holder-live"
        for action, fields in (
            ("complete", {}),
            ("move", {}),
            ("rank", {"rank": "1"}),
            ("comment", {"text": "x" * 300_000}),
        ):
            assert server.act(action, scope=first, **fields)[0] == 400
        assert server.act("comment", scope=first, text="Hello")[0] == 200
    assert repo.json("scope:show", first)["comments"][0]["by"].startswith("Test")
