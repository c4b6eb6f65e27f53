"""Reading environment variables. Code outside the adapters asks here, and never reads `os.environ` itself."""

import os
from collections.abc import Mapping


def variable(name: str) -> str:
    """The variable's value, or an empty string if it is not set."""
    return os.environ.get(name, "")


def is_on(name: str) -> bool:
    """Whether a switch such as DEFT_ALLOW_BOT_MERGE is set. As in Directive, only `1` turns it on."""
    return os.environ.get(name) == "1"


def variables() -> Mapping[str, str]:
    return os.environ
