"""Making and checking signatures with `ssh-keygen`, as git does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from xledger.ledger.errors import BadUsage


def sign(content: bytes, key: str, namespace: str) -> str | None:
    """The signature, or None if the key cannot sign. The key may ask for its passphrase at the terminal."""
    # With the content on its input, `ssh-keygen` would ask for the passphrase in a window instead, or fail.
    with _in_a_file(content) as path:
        if _ssh_keygen("sign", "-q", "-n", namespace, "-f", os.path.expanduser(key), path, stdin=None) is None:
            return None
        with open(f"{path}.sig", encoding="utf-8") as file:
            return file.read()


def is_valid(content: bytes, signature: str, namespace: str) -> bool:
    """Whether this is a signature of the content, by any key at all."""
    with _in_a_file(signature.encode()) as path:
        return _ssh_keygen("check-novalidate", "-n", namespace, "-s", path, stdin=content) is not None


def signer(content: bytes, signature: str, namespace: str, allowed_signers: str, at: datetime | None) -> str | None:
    """The name in the allowed-signers file whose key signed the content, and was valid `at` that time or else now."""
    with _in_a_file(signature.encode()) as path:
        files = ("-f", allowed_signers, "-s", path, *([f"-Overify-time={at.astimezone():%Y%m%d%H%M%S}"] if at else []))
        for name in (_ssh_keygen("find-principals", *files) or "").splitlines():
            if _ssh_keygen("verify", *files, "-I", name, "-n", namespace, stdin=content) is not None:
                return name
    return None


@contextmanager
def _in_a_file(content: bytes) -> Iterator[str]:
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "content")
        with open(path, "wb") as file:
            file.write(content)
        yield path


def _ssh_keygen(*args: str, stdin: bytes | None = b"") -> str | None:
    """Its output, or None if it fails."""
    import subprocess

    try:
        done = subprocess.run(["ssh-keygen", "-Y", *args], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise BadUsage("no-ssh-keygen", "Signatures need ssh-keygen.", "Install OpenSSH 8.8 or later.") from None
    return None if done.returncode else done.stdout.decode(errors="replace")
