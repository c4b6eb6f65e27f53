"""Asking git. The current commit is read from its files, because the hook needs it on every write."""

import os
from contextlib import suppress

from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.errors import BadUsage

NO_HEAD = "none"


def ask(checkout: Checkout, *args: str, stdin: bytes = b"") -> bytes | None:
    """Git's output, or None if it fails or is absent."""
    import subprocess

    with suppress(FileNotFoundError):
        done = subprocess.run(["git", *args], cwd=checkout.root, input=stdin, capture_output=True)
        return None if done.returncode else done.stdout
    return None


def line(checkout: Checkout, *args: str) -> str | None:
    return (ask(checkout, *args) or b"").decode(errors="replace").strip() or None


def paths(checkout: Checkout, *args: str, stdin: bytes = b"") -> list[str]:
    """The fields of a listing that was asked for with `-z`. If git fails this raises, and gives no empty list."""
    listing = ask(checkout, *args, stdin=stdin)
    if listing is None:
        raise BadUsage("git-failed", f"git {args[0]} failed in {checkout.root}.", "Run this in a git checkout.")
    return [os.fsdecode(field) for field in listing.split(b"\0")[:-1]]


def commit(checkout: Checkout, ref: str) -> str | None:
    return line(checkout, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")


def head(checkout: Checkout) -> str:
    repository = checkout.repository
    if repository is None:
        return NO_HEAD
    target = _read(repository.directory, "HEAD").strip()
    if not target.startswith("ref: "):
        return target
    ref = target.removeprefix("ref: ")
    if loose := _read(repository.common, ref).strip():
        return loose
    before, found, _ = _read(repository.common, "packed-refs").partition(f" {ref}\n")
    if found:
        return before.rpartition("\n")[2]
    is_elsewhere = ref == "refs/heads/.invalid"  # which is what HEAD says where refs are kept in a reftable
    return (commit(checkout, "HEAD") if is_elsewhere else None) or NO_HEAD


def branch(checkout: Checkout) -> str | None:
    """None on a detached HEAD, and outside git."""
    ref = line(checkout, "symbolic-ref", "--quiet", "HEAD") if checkout.repository else None
    return ref and ref.removeprefix("refs/heads/")


def default_branch(checkout: Checkout) -> str | None:
    """The default branch of the remote `origin`."""
    ref = line(checkout, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
    return ref and ref.removeprefix("refs/remotes/origin/")


def descends(checkout: Checkout, commit: str, ancestor: str) -> bool:
    if ancestor in (commit, NO_HEAD):
        return True
    return ask(checkout, "merge-base", "--is-ancestor", "--", ancestor, commit) is not None


def follows(checkout: Checkout, files: list[str], later: str, earlier: str) -> bool:
    """Whether, at these paths, one text was committed before the other was written."""

    def first_with(text: str, start: str) -> str | None:
        blob = ask(checkout, "hash-object", "--stdin", stdin=text.replace("\r\n", "\n").encode()) or b""
        search = (
            "log",
            "--format=%H",
            "--no-patch",
            "--full-history",
            "--topo-order",
            f"--find-object={blob.decode().strip()}",
        )
        found = line(checkout, *search, start, "--", *(f":(literal){path}" for path in files))
        return found and found.split()[-1]

    written = first_with(later, "HEAD")
    return first_with(earlier, f"{written}^" if written else "HEAD") is not None


def is_shallow(checkout: Checkout) -> bool:
    return bool(checkout.repository and os.path.exists(os.path.join(checkout.repository.common, "shallow")))


def first_commit(checkout: Checkout) -> str | None:
    """The repository's first commit, followed by the project's folder in it. None where that cannot be known."""
    if checkout.repository is None or is_shallow(checkout):
        return None
    found = line(checkout, "rev-list", "--first-parent", "--max-parents=0", "HEAD", "--")
    return found and f"{found}/{line(checkout, 'rev-parse', '--show-prefix') or ''}"


def origin(checkout: Checkout, *, hosted: bool = False) -> str | None:
    """The remote `origin`, as `owner/name`. With `hosted`, a folder on this machine does not count."""
    url = line(checkout, "remote", "get-url", "origin")
    if hosted and url and (url.startswith("file:") or ":" not in url[2:]):
        return None
    return url and "/".join(url.removesuffix("/").removesuffix(".git").replace(":", "/").split("/")[-2:])


def _read(folder: str, name: str) -> str:
    with suppress(OSError), open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
        return file.read()
    return ""
