"""Making and checking signatures with `ssh-keygen`, as git does."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from xledger.ledger.errors import BadUsage


def sign(content: bytes, key: str, namespace: str) -> str | None:
    """The signature, or None if the key cannot sign. The key may ask for its passphrase at the terminal."""
    return _ssh_keygen("sign", "-n", namespace, "-f", os.path.expanduser(key), stdin=content)


def is_valid(content: bytes, signature: str, namespace: str) -> bool:
    """Whether this is a signature of the content, by any key at all."""
    with _in_a_file(signature) as path:
        return _ssh_keygen("check-novalidate", "-n", namespace, "-s", path, stdin=content) is not None


def signer(content: bytes, signature: str, namespace: str, allowed_signers: str) -> str | None:
    """The name in the allowed-signers file whose key signed the content, if there is one."""
    with _in_a_file(signature) as path:
        files = ("-f", allowed_signers, "-s", path)
        for name in (_ssh_keygen("find-principals", *files) or "").splitlines():
            if _ssh_keygen("verify", *files, "-I", name, "-n", namespace, stdin=content) is not None:
                return name
    return None


@contextmanager
def _in_a_file(signature: str) -> Iterator[str]:
    """`ssh-keygen` takes the content on its input, so the signature has to be in a file."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "signature")
        with open(path, "w", encoding="utf-8", newline="\n") as file:
            file.write(signature)
        yield path


def _ssh_keygen(*args: str, stdin: bytes = b"") -> str | None:
    """Its output, or None if it fails."""
    import subprocess

    try:
        done = subprocess.run(["ssh-keygen", "-Y", *args], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise BadUsage("no-ssh-keygen", "Signatures need ssh-keygen.", "Install OpenSSH 8.2 or later.") from None
    return None if done.returncode else done.stdout.decode(errors="replace")
