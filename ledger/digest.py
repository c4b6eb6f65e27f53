"""The one hash that names events, files and texts."""

from hashlib import sha256


def digest(content: bytes) -> str:
    return sha256(content).hexdigest()
