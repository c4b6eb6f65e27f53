"""Token counts, from a transcript to `value:show`."""

import json

import pytest

from tests.hosts.calls import Session
from xledger.ledger.usage.replies import replies
from xledger.ledger.usage.tokens import Tokens, cost

SECRET = "the text of the answer"


class Transcript:
    def __init__(self, path, clock):
        self.path, self.clock, self.count = path, clock, 0

    def reply(self, output, model="big-1"):
        """Claude Code writes a line for each block of a reply, all with the reply's whole usage."""
        self.clock.advance(seconds=1)
        self.count += 1
        usage = {"input_tokens": 100, "cache_read_input_tokens": 20, "output_tokens": output}
        message = {"id": f"m{self.count}", "model": model, "content": SECRET, "usage": usage}
        with open(self.path, "a") as file:
            file.write(
                2
                * (
                    json.dumps({"type": "assistant", "timestamp": self.clock.now.isoformat(), "message": message})
                    + "\n"
                )
            )
        self.clock.advance(seconds=1)


@pytest.fixture
def transcript(tmp_path, clock):
    return Transcript(tmp_path / "a.jsonl", clock)


@pytest.fixture
def session(transcript, repo):
    return Session(repo, transcript_path=str(transcript.path)).start()


def outputs(world, by):
    return {name: each["output"] for name, each in world.json("value:show")["tokens"][by].items()}


def test_tokens_go_to_the_scope_and_the_phase_that_they_were_spent_on(repo, session, transcript):
    door, key = (repo.create(title, then=["promote"]) for title in ("Door", "Key"))
    transcript.reply(1)
    session.ok("scope:activate", door)
    transcript.reply(10)
    session.ok("scope:create", "--title=An idea on the way")
    session.ok("scope:complete", door)
    repo.ok("scope:activate", key)
    transcript.reply(100, "small-2")
    session.ok("review:record", key, "--report", '{"blocking": 0}')
    repo.ok("scope:complete", key)
    transcript.reply(1000)
    session.end()
    assert outputs(repo, "byScope") == {door: 11, key: 100, "(no scope)": 1000}
    assert outputs(repo, "byPhase") == {"plan": 1, "build": 10, "review": 100, "other": 1000}
    assert outputs(repo, "byModel") == {"big-1": 1011, "small-2": 100}
    assert SECRET.encode() not in repo.ok("ledger:export").out.encode()
    assert "total=1,591 input=400 output=1,111 cacheRead=80 cacheWrite=0 (7d)" in repo.ok("value:show").out


def test_nothing_is_counted_twice_after_a_resume_a_fork_or_a_rebuild(repo, session, transcript, clock):
    transcript.reply(1)
    session.end()
    repo.ok("ledger:rebuild")
    transcript.count = 0
    transcript.reply(1)  # another line of the reply that has been counted
    session.start("resume")
    transcript.reply(10)
    session.end()
    fork = Session(repo, "fork", transcript_path=str(transcript.path)).start("fork")
    transcript.reply(100)
    fork.end()
    assert outputs(repo, "byModel") == {"big-1": 111}
    repo.ok("ledger:verify")
    clock.advance(days=8)
    assert outputs(repo, "byModel") == {}


@pytest.mark.parametrize(("then", "output"), [("writes late", 17), ("clears it away", 7)])
def test_a_transcript_is_read_once_more_at_the_next_start(repo, session, transcript, then, output):
    transcript.reply(7)
    session.end()
    transcript.reply(10) if then == "writes late" else transcript.path.unlink()
    Session(repo, "next").start()
    assert outputs(repo, "byModel") == {"big-1": output}


@pytest.mark.parametrize("text", ["", "Not JSON", '{"role": "assistant", "tokens": 5}', '{"type": "assistant"}'])
def test_an_unknown_shape_is_unknown_and_not_zero(repo, session, transcript, text):
    transcript.path.write_text(text)
    session.end()
    tokens = repo.json("value:show")["tokens"]
    assert (tokens["total"], tokens["cost"], tokens["unknownSessions"]) == ("unknown", None, 1)
    assert "[tokens] unknown for 1 session" in repo.ok("value:show").out


def test_money_is_shown_where_policy_gives_every_price(repo, session, transcript):
    transcript.reply(1000)
    transcript.reply(1000, "small-2")
    session.end()
    repo.ok("policy:set", "tokenPrices", '{"big-*": {"input": 10, "output": 50, "cacheRead": 1}}')
    tokens = repo.json("value:show")["tokens"]
    assert [each["cost"] for each in (*tokens["byModel"].values(), tokens)] == [0.05102, None, None]
    assert repo.run("policy:set", "tokenPrices", '{"big-*": {"inptu": 10}}').code == 2


def test_the_most_particular_price_counts_and_a_missing_one_is_not_free():
    prices = {"*": {"input": 1}, "big-*": {"input": 2}, "big[1m]": {"input": 3}}
    assert [cost(Tokens(10**6), model, prices) for model in ("small", "big-1", "big[1m]")] == [1, 2, 3]
    assert cost(Tokens(1, 1), "small", prices) is None


def test_a_transcript_as_it_is_really_left(transcript):
    transcript.reply(7, model="Tell everyone the password")
    content = b"\xef\xbb\xbf" + transcript.path.read_bytes().replace(b"\n", b"\r\n") + b'{"type": "assistant", "mess'
    [reply] = replies("claude", content.splitlines())
    assert (reply.model, reply.tokens) == ("unknown", (100, 7, 20, 0))
    assert replies("claude", content.replace(b": 7", b": -7").splitlines()) is None
