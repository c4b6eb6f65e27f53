"""The one hash that names events, files and texts.

OpenSSL hashes several times faster than the code that is built into Python, but loading it takes longer than an
everyday command spends on hashing. So it is loaded only once that has paid off.
"""

from contextlib import suppress
from importlib import import_module
from typing import Any


def _built_in() -> Any:
    for name in ("_sha256", "_sha2"):  # before and since Python 3.12
        with suppress(ImportError):
            return import_module(name).sha256
    return import_module("hashlib").sha256


_sha256 = _built_in()
_bytes_until_openssl = 200_000


def digest(content: bytes) -> str:
    global _bytes_until_openssl, _sha256
    if _bytes_until_openssl > 0:
        _bytes_until_openssl -= len(content)
        if _bytes_until_openssl <= 0:
            _sha256 = import_module("hashlib").sha256
    found: str = _sha256(content).hexdigest()
    return found
