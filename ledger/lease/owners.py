"""Session ids. An id that comes from an agent host is `host:<provider>:v1:<the host's id in unpadded base64url>`."""

from binascii import a2b_base64, b2a_base64
from contextlib import suppress

from xledger.ledger.digest import digest

PROVIDERS = ("codex", "claude", "cursor", "grok", "copilot", "gemini")
DRIVE = "drive:"
"""How the id starts that a `drive` makes up for itself. It names a run, and nobody in particular."""


def host_owner(provider: str, raw: str) -> str | None:
    """The session id for a host's own id, `raw`.

    None unless `raw` is 1 to 512 bytes of text, with no control characters and no spaces around it.
    """
    content = raw.encode(errors="ignore")
    has_controls = any(ord(each) < 0x20 or 0x7F <= ord(each) < 0xA0 for each in raw)
    if not 0 < len(content) <= 512 or raw != raw.strip() or has_controls or content.decode() != raw:
        return None
    encoded = b2a_base64(content, newline=False).decode().rstrip("=").replace("+", "-").replace("/", "_")
    return f"host:{provider}:v1:{encoded}"


def raw_id(owner: str) -> str | None:
    """The reverse of `host_owner`. None for an id that it would not have made."""
    with suppress(ValueError):
        _, provider, _, encoded = owner.split(":")
        raw = a2b_base64(encoded.replace("-", "+").replace("_", "/") + "==").decode()
        if provider in PROVIDERS and host_owner(provider, raw) == owner:
            return raw
    return None


def is_malformed(owner: str) -> bool:
    return owner.startswith("host:") and raw_id(owner) is None


def labelled(name: str) -> str:
    """A host's session by its short label, such as `claude:3f9a`. Any other name is shown as it is.

    The label is from a digest, because some hosts start every id with the time.
    """
    if not name.startswith("host:") or (raw := raw_id(name)) is None:
        return name
    return f"{name.split(':')[1]}:{digest(raw.encode())[:4]}"


def presents(caller: str | None, named: str) -> bool:
    """Whether the caller is the session `named`. A host's session may also be named by its own id, or its label."""
    return caller is not None and (named in (caller, raw_id(caller)) or named == labelled(caller))
