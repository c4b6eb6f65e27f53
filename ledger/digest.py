"""The one hash that names events, files and texts."""

from collections.abc import Callable
from functools import cache
from typing import Any


def digest(content: bytes) -> str:
    found: str = _sha256()(content).hexdigest()
    return found


@cache
def _sha256() -> Callable[[bytes], Any]:
    """Loading OpenSSL is a tenth of the time of a hook call that has nothing to hash."""
    from hashlib import sha256

    return sha256
