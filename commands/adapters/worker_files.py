"""The files under `.deft-scratch/` by which a worker and its parent hear of each other.

Workers write some of them, so they are input, and may hold anything. None is history.
"""

import os
from contextlib import suppress
from datetime import datetime

from xledger.commands.adapters.checkout import Checkout, replace
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, text_of
from xledger.ledger.swarm import heartbeats
from xledger.ledger.swarm.heartbeats import Worker
from xledger.ledger.times import exact, instant

SCRATCH = ".deft-scratch"
STATUS, STEERS = f"{SCRATCH}/subagent-status", f"{SCRATCH}/subagent-steer"

_ASSIGNMENT = f"{SCRATCH}/worker.json"
_CALLS, _WRITERS = ".calls", ".writers"
_LIMIT = 1 << 20


def prepare(checkout: Checkout) -> None:
    """Have git overlook the folder, with no change to any file that it tracks."""
    if not checkout.has(ignore := f"{SCRATCH}/.gitignore"):
        put(checkout, ignore, "*\n")


def assign(checkout: Checkout, agent: str, parent: str) -> None:
    """Note that this worktree was made for one worker."""
    prepare(checkout)
    os.makedirs(checkout.full(STATUS), exist_ok=True)
    put(checkout, _ASSIGNMENT, exact_json.dumps({"agent_id": agent, "parent_id": parent}))


def assignment(root: str) -> Object:
    return object_at(os.path.join(root, _ASSIGNMENT))


def assigned_id(root: str) -> str | None:
    name = text_of(assignment(root).get("agent_id"))
    return name if heartbeats.is_usable_id(name) else None


def recorded_ids(folder: str) -> list[str]:
    names = os.listdir(folder) if os.path.isdir(folder) else ()
    return sorted(name.removesuffix(".json") for name in names if name.endswith(".json") and name[0] != ".")


def workers(folder: str, now: datetime) -> list[Worker]:
    """Those that have a record in the folder."""
    found = (worker(folder, name, now) for name in recorded_ids(folder))
    return [each for each in found if each and not str(each.fields.get("schema")).startswith("deft.subagent.steer")]


def worker(folder: str, name: str, now: datetime) -> Worker | None:
    """None if it has written no record, and the hook has seen no call of it."""
    path, last_call = os.path.join(folder, f"{name}.json"), instant(_text_at(os.path.join(folder, _CALLS, name)))
    try:
        record = json_at(path)
    except Unreadable as cause:
        return Worker(name, path, {}, str(cause), last_call)
    if not os.path.lexists(path):
        return Worker(name, path, {}, None, last_call) if last_call else None
    return Worker(name, path, object_of(record), heartbeats.fault_in(record, name, now), last_call)


def note_call(checkout: Checkout, agent: str, now: datetime) -> None:
    put(checkout, f"{STATUS}/{_CALLS}/{agent}", exact(now))


def note_writer(checkout: Checkout, caller_id: str, agent: str) -> None:
    """Whoever writes an agent's record is that agent."""
    put(checkout, f"{STATUS}/{_WRITERS}/{caller_id}", agent)


def written_by(checkout: Checkout, caller_id: str) -> str:
    return _text_at(checkout.full(f"{STATUS}/{_WRITERS}/{caller_id}"))


def json_at(path: str) -> object:
    """None if there is no such file."""
    folder, name = os.path.split(path)
    content = Checkout(folder, "", "", None).read(name, _LIMIT)
    return None if content is None else exact_json.loads(exact_json.decode(content))


def object_at(path: str) -> Object:
    """Empty if it is absent or unreadable."""
    with suppress(Unreadable):
        return object_of(json_at(path))
    return {}


def put(checkout: Checkout, path: str, text: str) -> None:
    """The hook writes these with no lock, so each process has a temporary name of its own."""
    checkout.require_writable(path)
    os.makedirs(os.path.dirname(target := checkout.full(path)), exist_ok=True)
    temporary = os.path.join(os.path.dirname(target), f".{os.urandom(6).hex()}.tmp")
    with open(temporary, "x", encoding="utf-8", errors="replace") as file:
        file.write(text)
    replace(temporary, target)


def _text_at(path: str) -> str:
    with suppress(OSError), open(path, encoding="utf-8", errors="replace") as file:
        return file.read(300).strip()
    return ""
