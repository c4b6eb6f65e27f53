"""Recording events on local streams, and writing the files under `.deft/` and `.deft-cache/` that show them."""

import os
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from xledger.commands.adapters import environment
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import jsonl_logs, snapshots
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.store.event import Payload
from xledger.ledger.store.kinds import kind_of
from xledger.ledger.wording import first_few
from xledger.projections.read import local_state


def record(work: Changes, stream: str, payloads: Sequence[Payload]) -> Any:
    """Record the events and write the stream's files. Returns the stream's state afterwards."""
    if work.record(stream, payloads):
        for path, content in local_state.files(work.stream(stream)).items():
            work.generate(path, content)
    return work.stream(stream).state


def next_stream(work: Changes, kind: str) -> str:
    prefix = f"{kind}/{work.project.site}/"
    own = next((event.stream for event in reversed(work.events) if event.stream.startswith(prefix)), None)
    last = own or snapshots.latest_stream(work.project, kind)
    return f"{prefix}{int(last.removeprefix(prefix)) + 1 if last else 1:010d}"


def begin(work: Changes, kind: str, payloads: Sequence[Payload]) -> Any:
    """Record on a new stream, which replaces the checkout's last one of that kind."""
    return record(work, next_stream(work, kind), payloads)


def extend(work: Changes, kind: str, payloads: Sequence[Payload]) -> Any:
    stream = snapshots.latest_stream(work.project, kind)
    return record(work, stream, payloads) if stream else None


def signal(work: Changes, payload: Payload) -> Object:
    """Record a signal, and add its line to its log."""
    from xledger.projections.read import signals

    path = signals.log_of(payload)
    if path and not jsonl_logs.is_intact(work, path):
        adopt_lines(work, path)
    stream = work.stream(next_stream(work, "signal"))
    work.record(stream.name, [payload])
    if path:
        jsonl_logs.add(
            work, path, signals.line_of(stream)[1], lambda: jsonl_logs.write(work, path, lines_of(work, path))
        )
    return dict(stream.state or {})


def emit(work: Changes, name: str, fields: Object) -> Object:
    """Record one of Directive's behavioural events."""
    from xledger.ledger.signal.events import Emitted
    from xledger.projections.read import signals

    elsewhere = (path := environment.variable("DEFT_EVENT_LOG")) and os.path.normpath(work.checkout.full(path))
    if not elsewhere or elsewhere == os.path.normpath(work.checkout.full(signals.EVENT_LOG)):
        return signal(work, Emitted(name, fields))
    line = signal(work, Emitted(name, fields, elsewhere=True))
    work.append(elsewhere, signals.line_of(work.stream(work.events[-1].stream))[1].encode())
    return line


def adopt_lines(work: Changes, path: str) -> None:
    """Record the lines that something else has added to a log."""
    from xledger.ledger.signal.events import LineAdopted

    if (present := jsonl_logs.read(work, path)) is None:
        return
    known, unusable = Counter(exact_json.normal(line).strip() for line in lines_of(work, path)), list[int]()
    for number, line in enumerate(present, 1):
        known[bare := exact_json.normal(line).strip()] -= 1
        if known[bare] < 0:
            work.record(next_stream(work, "signal"), [adopted := LineAdopted(path, line, _object_in(bare))])
            unusable += [number] if bare and not adopted.state else []
    if unusable:
        where = f"{path}, line {' '.join(first_few(unusable, 1))}"
        work.notes.append(f"{where}: not a JSON object, so it is kept but not counted.")
    work.vouch_for(path, jsonl_logs.joined(present))


def lines_of(work: Changes, path: str) -> list[str]:
    """All the lines that a log should have, including those that this command adds."""
    from xledger.projections.read import signals

    own = (signals.line_of(each) for each in work.changed_streams() if kind_of(each.name) == "signal")
    return signals.lines(work.db, work.project.site, path) + [line for log, line in own if log == path]


def _object_in(line: str) -> Object:
    import orjson

    with suppress(ValueError, TypeError):
        # Written out once here, since a line can be nested more deeply than an event may be.
        if isinstance(parsed := orjson.loads(line), dict) and orjson.dumps([[parsed]]):
            return parsed
    return {}
