"""Each thing that was written for speed gives what the plain way would."""

import copy
import hashlib
import json
import pickle
import re
import subprocess
import sys
import typing

import pytest
from hypothesis import given as for_any
from hypothesis import strategies as st

from tests.support.given import adopted, author, given
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import is_conventional
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope import events, evidence, transitions
from xledger.ledger.store import event
from xledger.ledger.store.stream import Stream, Subject

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(st.characters(exclude_categories=())),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
)


class Ours(NamedTuple):
    a: int
    b: str = "b"
    c: object = None


class Standard(typing.NamedTuple):
    a: int
    b: str = "b"
    c: object = None


@for_any(st.lists(st.integers(), max_size=4), st.dictionaries(st.sampled_from("abcd"), st.integers()))
def test_a_named_tuple_takes_and_refuses_what_the_standard_one_does(values, named):
    try:
        expected = Standard(*values, **named)
    except TypeError:
        with pytest.raises(TypeError):
            Ours(*values, **named)
        return
    made = Ours(*values, **named)
    assert (made, made.b, made._asdict()) == (expected, expected.b, expected._asdict())
    assert made._replace(c=1) == expected._replace(c=1)
    assert repr(pickle.loads(pickle.dumps(made))) == repr(expected).replace("Standard", "Ours")


def test_the_hash_is_the_same_before_and_after_openssl_is_loaded():
    script = "import sys\nfrom xledger.ledger.digest import digest\n"
    script += "for n in 1, 300_000, 1: print(digest(b'x' * n), '_hashlib' in sys.modules)"
    lines = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    sizes = ((1, False), (300_000, True), (1, True))
    assert lines == [f"{hashlib.sha256(b'x' * size).hexdigest()} {is_loaded}" for size, is_loaded in sizes]


@for_any(JSON)
def test_json_is_laid_out_as_python_would(value):
    assert exact_json.dumps(value) == exact_json.encodable(json.dumps(value, indent=2, ensure_ascii=False)) + "\n"


@for_any(st.text())
def test_a_large_payload_has_the_bytes_that_a_small_one_would(text):
    payload, by = events.Adopted(text, "xbrief", "xbrief", "proposed"), author()
    small = event.seal("a", payload, by, (), 1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(event, "_TOO_LARGE_FOR_ORJSON", 0)
        assert event.seal("a", payload, by, (), 1) == small
        assert event.decode(events.Adopted, 1, small.data) == payload


@for_any(st.from_regex(r"[0-9٣]{3,4}-[0-9]{2}-[0-9a]{2}(-[a-bAé0-9_]{0,2}){0,2}", fullmatch=True))
def test_a_conventional_name(name):
    assert is_conventional(name) == bool(re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}(-[a-z0-9]+)+", name))


@for_any(st.lists(st.sets(st.integers(0, 20), max_size=3), min_size=2, max_size=14), st.data())
def test_the_base_of_a_merge_is_the_heads_of_all_that_the_sides_share(choices, data):
    stream, ids = Stream(Subject([events.Removed], lambda *_: None), "a"), []
    for chosen in choices:
        parents = stream.heads_of(ids[each] for each in chosen if each < len(ids))
        ids.append(stream.add(events.Removed(), author(), parents).id)
    ours, theirs = data.draw(st.lists(st.sampled_from(ids), min_size=1, max_size=2)), data.draw(st.sampled_from(ids))
    assert stream._latest_shared(ours, theirs) == stream.heads_of(stream.ancestry(ours) & stream.ancestry([theirs]))


@pytest.mark.parametrize("ending", [transitions.complete, transitions.fail, lambda _: [events.Requeued("why")]])
def test_no_event_changes_an_earlier_state_although_they_share_data(ending):
    leaf = {"title": "c", "status": "pending"}
    items = [{"title": "a", "status": "pending", "subItems": [leaf], "items": [leaf | {"title": "d"}]}]
    stream, seen = given(adopted("pending", items=items, metadata={"rank": 1})), []
    records = (lambda scope, item=item: evidence.record(scope, item, "test", item) for item in ("1.2", "1", "1.1"))
    for rule in (transitions.activate, *records, ending):
        seen.append((stream.state, copy.deepcopy(stream.state.brief.data)))
        for payload in rule(stream.state):
            stream.add(payload, author())
    assert [scope.brief.data for scope, _ in seen] == [data for _, data in seen]
    pointers = {each.position: each.fields["x-directive/evidence"]["pointer"] for each in seen[-1][0].brief.items()}
    assert pointers == {"1": "1", "1.1": "1.1", "1.2": "1.2"}
