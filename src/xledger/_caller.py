"""The caller for a program that uses the Python API."""

import logging
import os

from xledger.commands.adapters import environment
from xledger.commands.adapters.caller import Caller, caller_at
from xledger.commands.services.service import required_text, system_errors_explained
from xledger.ledger.errors import BadUsage

_LOG = logging.getLogger("xledger")
_LOG.addHandler(logging.NullHandler())  # or Python would print warnings in a program that has not set up logging


def library_caller(root: str | os.PathLike[str] | None, actor: str | None = None, session: str | None = None) -> Caller:
    """The project is found once, so it stays the same if the program changes directory."""
    if not (root is None or isinstance(root, str | os.PathLike)):
        raise BadUsage("bad-usage", "The project's root must be a path.", "Give a str or a Path.")
    actor = (environment.variable("XLEDGER_ACTOR") or None) if actor is None else actor
    with system_errors_explained():
        caller = caller_at(
            None if root is None else os.fspath(root),
            lambda warning: _LOG.warning("%s", warning),
            actor=None if actor is None else required_text(actor, "actor"),
            session=None if session is None else required_text(session, "session"),
        )
    return caller._replace(given_root=caller.checkout.root)
