"""Whether a session has loaded the project's current instructions. `ledger/ritual/freshness.py` explains the terms."""

import os
from contextlib import suppress
from hashlib import sha256

from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout, plain
from xledger.commands.services.service import service
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.commands.work.surfaces import files_matching
from xledger.commands.work.write import write_local
from xledger.ledger import __version__
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.ritual import freshness


class Update(NamedTuple):
    live: Object
    """The live generation."""
    changed: bool
    """Whether it has just been stamped."""

    def as_json(self) -> Object:
        return self.live | {"changed": self.changed}


@service
def update(caller: Caller) -> Update:
    with write_local(caller, "update") as work:
        return stamp(work, "xledger update")


@service
def bind(caller: Caller, *, loaded: bool) -> Object:
    """Bind the caller's session to the live generation. `loaded` is its word that it has read the instructions."""
    with write_local(caller, "freshness:bind") as work:
        bound = bind_in(work, caller.session, loaded=loaded)
    if not (loaded and caller.session):
        caller.warn("A bind is trusted only with --confirm-payload-loaded and a session id.")
    return bound


@service
def compare(caller: Caller, as_of: str | None = None) -> Object:
    """Compare the session's generation with the live one. A caller with no session is shown the latest bind."""
    from xledger.commands.work.report import report

    with report(caller, as_of) as project:
        found = compare_in(project, caller.session)
        if found["live"] and not as_of and _fingerprints(project) != found["live"]["surfaces"]:
            caller.warn("The instructions have changed since the live generation was stamped. Run: xledger update")
    return found


# Steps that other services take too.


def stamp(work: Changes, by: str) -> Update:
    """Stamp a new generation if any surface has changed. `by` is the command to name in the record."""
    live = snapshots.latest(work.project, "generation")
    if payloads := freshness.stamp(live, _fingerprints(work.project), by):
        return Update(local_events.begin(work, "generation", payloads), changed=True)
    return Update(live, changed=False)


def bind_in(work: Changes, session: str | None, *, loaded: bool) -> Object:
    live = snapshots.latest(work.project, "generation") or stamp(work, "xledger session:start").live
    return dict(local_events.begin(work, "bind", freshness.bind(live, session, loaded=loaded)))


def compare_in(project: Project, session: str | None) -> Object:
    live = snapshots.latest(project, "generation")
    bound = snapshots.latest_with_key(project, "bind", session) if session else snapshots.latest(project, "bind")
    return freshness.report(live, bound, has_session=session is not None)


def _fingerprints(project: Project) -> dict[str, str]:
    patterns = policy(project)["freshnessSurfaces"]
    return {
        surface: __version__ if surface == "version" else _fingerprint(project.checkout, patterns[surface])
        for surface in freshness.SURFACES
    }


def _fingerprint(checkout: Checkout, patterns: list[str]) -> str:
    found = sha256()
    for path in sorted({path for pattern in patterns for path in files_matching(checkout, pattern)}):
        with suppress(OSError), open(checkout.full(path), "rb") as file:
            found.update(os.fsencode(path) + b"\0" + sha256(plain(file.read())).digest())
    return found.hexdigest()[:16]
