"""What `check` tells GitHub Actions: an annotation for each fault, and a summary for the run's page."""

import os
import secrets
from collections.abc import Sequence

from xledger.commands.adapters import environment
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.results import Check
from xledger.ledger.formats import markdown

_IN_MESSAGE = {ord("%"): "%25", ord("\r"): "%0D", ord("\n"): "%0A"}
_IN_PROPERTY = _IN_MESSAGE | {ord(":"): "%3A", ord(","): "%2C"}
_LEVELS = ("error", "warning", "ok")


def is_running() -> bool:
    return environment.variable("GITHUB_ACTIONS") == "true"


def annotated(text: str, found: Sequence[Check], checkout: Checkout) -> str:
    """The runner obeys commands in a job's output, so it is told to ignore the text, which quotes briefs and tests."""
    token = secrets.token_hex(16)
    annotations = (_annotation(each, checkout) for each in found if each.level != "ok")
    return "\n".join([f"::stop-commands::{token}", text, f"::{token}::", *annotations])


def write_summary(found: Sequence[Check], result: str) -> None:
    if path := environment.variable("GITHUB_STEP_SUMMARY"):
        worst_first = sorted(found, key=lambda each: _LEVELS.index(each.level))
        rows = [[each.level, *map(markdown.cell, (each.name, each.message, each.fix or ""))] for each in worst_first]
        with open(path, "a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(f"## xledger check\n\n{result}\n\n{markdown.table(['Result', 'Of', 'Found', 'Fix'], rows)}\n\n")


def _annotation(check: Check, checkout: Checkout) -> str:
    properties = {"title": f"xledger check: {check.name}"}
    if os.path.isfile(full := checkout.full(check.name)):
        workspace = os.path.realpath(environment.variable("GITHUB_WORKSPACE") or checkout.root)
        properties = {"file": os.path.relpath(full, workspace).replace(os.sep, "/"), "title": "xledger check"}
    listed = ",".join(f"{key}={value.translate(_IN_PROPERTY)}" for key, value in properties.items())
    message = check.message + (f"\nFix: {check.fix}" if check.fix else "")
    return f"::{check.level} {listed}::{message.translate(_IN_MESSAGE)}"
