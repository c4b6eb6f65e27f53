"""What a token looks like, so that one is kept out of whatever is stored or shown."""

import re
from collections.abc import Sequence

from xledger.ledger.digest import digest

CLAIM, WRITER = "xlc_", "xlw_"

_FLAGS = ("--claim-token", "--token", "--writer-token")


def hash_of(token: str) -> str:
    return digest(token.strip().encode(errors="replace"))


def fingerprint(token_hash: str) -> str:
    return token_hash[:8]


def scrubbed(text: str) -> str:
    if CLAIM not in text and WRITER not in text:
        return text
    return re.sub("xl[cw]_[0-9a-f]{16,}", lambda found: f"[token {fingerprint(hash_of(found[0]))}]", text)


def without_tokens(args: Sequence[str]) -> list[str]:
    """A token stays only where it is the value of a flag that takes one."""
    return [
        arg if flag in _FLAGS or arg.partition("=")[0] in _FLAGS else scrubbed(arg)
        for flag, arg in zip(["", *args], args, strict=False)
    ]
