"""A worker's side: each of its tool calls is a sign of life, and is when it hears of a steer."""

import os
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from xledger.commands.adapters import clock, environment, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.worker_files import STATUS, STEERS
from xledger.commands.work.open import read, recording
from xledger.commands.work.project import Project
from xledger.ledger.errors import LedgerError, Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object, Unreadable, object_of, text_of
from xledger.ledger.lease.owners import presents
from xledger.ledger.swarm.heartbeats import is_usable_id
from xledger.ledger.times import exact, timestamp

AGENT_VARIABLE = "XLEDGER_AGENT_ID"


def hear(caller: Caller, subagent: str, session: str, written: Iterable[str]) -> None:
    """Note the call, and raise any unread steer. A denial is the one answer that every host shows to its model.

    `subagent` and `session` are the host's own ids for the caller, and `written` the paths that the call writes.
    """
    checkout, now, found = caller.checkout, clock.now(), list[Object]()
    with suppress(OSError, LedgerError):  # a sandbox may keep the folder read-only
        for agent in _ids(caller, subagent, session, written):
            if checkout.has(STATUS):
                worker_files.note_call(checkout, agent, now)
            with suppress(Unreadable):
                if checkout.has(f"{STEERS}/{agent}.json") and (latest := pending(checkout.full(STEERS), agent, now)):
                    found += _take(caller, agent, latest, now)
    if found:
        from xledger.ledger.swarm.steers import in_words

        is_halt = any(each.get("kind") == "halt" for each in found)
        fix = "Stop this work, and report where it stands." if is_halt else "Take it into account, and then go on."
        raise Refusal("steer", "\n".join(["This call was held back, for you to read:", *map(in_words, found)]), fix)


def pending(folder: str, agent: str, now: datetime) -> Object | None:
    """The steer in the agent's file, unless it has expired or been acknowledged."""
    from xledger.ledger.swarm.steers import is_live

    content = worker_files.json_at(os.path.join(folder, f"{agent}.json"))
    steer = object_of(content)
    if content is not None and not all(text_of(steer.get(key)) for key in ("steer_id", "text")):
        raise Unreadable("it lacks its steer_id or its text")
    return steer if steer and is_live(steer, now) and steer["steer_id"] != acknowledged(folder, agent) else None


def acknowledged(folder: str, agent: str) -> str:
    return text_of(worker_files.object_at(os.path.join(folder, f"{agent}.ack.json")).get("steer_id"))


def stream_of(project: Project, agent: str) -> str:
    return f"steer/{project.site}/{agent}"


def _ids(caller: Caller, subagent: str, session: str, written: Iterable[str]) -> list[str]:
    """Every name that the caller is known by here. A parent's calls must never keep its child alive."""
    checkout, own = caller.checkout, subagent or session
    ids = [own, "" if subagent else environment.variable(AGENT_VARIABLE)]
    if is_usable_id(own):
        for folder, _, name in (path.rpartition("/") for path in written):
            if folder == STATUS and name.endswith(".json") and not worker_files.written_by(checkout, own):
                worker_files.note_writer(checkout, own, name.removesuffix(".json"))
        ids.append(worker_files.written_by(checkout, own))
    assigned = worker_files.assignment(checkout.root)
    is_parent = not subagent and presents(caller.named_session or caller.given_session, str(assigned.get("parent_id")))
    if assigned and not is_parent:
        recorded = worker_files.recorded_ids(checkout.full(STATUS))
        ids += [text_of(assigned.get("agent_id")), *recorded * (len(recorded) == 1)]
    return list(filter(is_usable_id, dict.fromkeys(ids)))


def _take(caller: Caller, agent: str, latest: Object, now: datetime) -> list[Object]:
    """All the unread steers, which count as read from now on. One that a parent wrote by hand has no event."""
    from xledger.ledger.swarm import steers

    acknowledgement = {"schema": steers.ACK_SCHEMA, "agent_id": agent, "steer_id": latest["steer_id"]}
    with read(caller) as project:
        unread = project.stream(stream := stream_of(project, agent)).state or ()
        with suppress(LedgerError), recording(project, caller.given_session or agent) as work:
            work.record(stream, [steers.Read(each["steer_id"]) for each in work.stream(stream).state or ()])
    text = exact_json.dumps(acknowledgement | {"acked_at": timestamp(exact(now))})
    worker_files.put(caller.checkout, f"{STEERS}/{agent}.ack.json", text)
    return [*(e for e in unread if e["steer_id"] != latest["steer_id"] and steers.is_live(e, now)), latest]
