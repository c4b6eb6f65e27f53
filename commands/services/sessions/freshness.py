"""Fingerprints of the instructions that an agent loads."""

import os
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256

from xledger.commands.adapters.checkout import Checkout, plain
from xledger.commands.work.changes import Changes
from xledger.commands.work.local import local_events, snapshots
from xledger.commands.work.policy import policy
from xledger.commands.work.project import Project
from xledger.ledger import __version__
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.ritual import freshness


def fingerprints(project: Project) -> dict[str, str]:
    paths = policy(project)["freshnessSurfaces"]
    return {
        surface: __version__ if surface == "version" else _fingerprint(project.checkout, paths[surface])
        for surface in freshness.SURFACES
    }


def stamp(work: Changes, by: str) -> tuple[Object, bool]:
    """The live generation, and whether the surfaces had changed so that it is new."""
    live = snapshots.latest(work.project, "generation")
    payloads = freshness.stamp(live, fingerprints(work.project), by)
    return (local_events.begin(work, "generation", payloads), True) if payloads else (live, False)


def bind(work: Changes, session: str | None, *, loaded: bool) -> Object:
    live = snapshots.latest(work.project, "generation") or stamp(work, "xledger session:start")[0]
    return dict(local_events.begin(work, "bind", freshness.bind(live, session, loaded=loaded)))


def _fingerprint(checkout: Checkout, paths: list[str]) -> str:
    found = sha256()
    for path in sorted({path for each in paths for path in _files(checkout, each)}):
        with suppress(OSError), open(checkout.full(path), "rb") as file:
            found.update(os.fsencode(path) + b"\0" + sha256(plain(file.read())).digest())
    return found.hexdigest()[:16]


def _files(checkout: Checkout, pattern: str) -> Iterator[str]:
    """A pattern names files or folders, and may hold wildcards."""
    from glob import escape, iglob

    for match in iglob(pattern, root_dir=checkout.root, recursive=True):
        below = iglob(f"{escape(match)}/**", root_dir=checkout.root, recursive=True)
        for path in (match, *below):
            inside = os.path.realpath(checkout.full(path)).startswith(os.path.join(checkout.root, ""))
            if inside and os.path.isfile(checkout.full(path)):
                yield os.path.normpath(path).replace(os.sep, "/")
