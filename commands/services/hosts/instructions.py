"""Getting xledger's block of instructions to each host, by the file that the host really reads."""

import os

from xledger.commands.adapters.checkout import Checkout, read_generated
from xledger.commands.work.changes import Changes
from xledger.ledger.formats.host_settings import HOSTS, Host

AGENTS_MD = "AGENTS.md"
_OPENING, _CLOSING = "<!-- xledger -->", "<!-- /xledger -->"

BLOCK = f"""\
{_OPENING}
## Work is kept by xledger

- Before you write, run `xledger session:ready`. If it tells you to export a session id, do that.
- Ask `xledger next --json`, run its `argv` with what it `needs`, and ask again. If it says to wait, stop and report.
- Prove each criterion by running its test with `xledger evidence:run`. Run `xledger check` before you push.
- You may add to a brief. Never weaken its criteria, move it, tick its items or touch `.xledger/`: use the verbs.
- A refusal names its fix. Commit `.xledger/` with your work.
{_CLOSING}
"""


def file_read_by(checkout: Checkout, host: Host) -> str:
    """A link is followed, and so is an import of AGENTS.md."""
    *preferred, last = host.instruction_files
    path = _followed(checkout, next(filter(checkout.has, preferred), last))
    text = read_generated(checkout, path) or b""
    imports = (f"@{each}{AGENTS_MD}".encode() for each in ("", "./", "../"))
    return _followed(checkout, AGENTS_MD) if not set(imports).isdisjoint(text.split()) else path


def has_block(checkout: Checkout, path: str) -> bool:
    return _OPENING.encode() in (read_generated(checkout, _followed(checkout, path)) or b"")


def add_block(work: Changes, path: str) -> bool:
    """Add the block to the end of a file, changing nothing else. Returns whether it lacked it."""
    path = _followed(work.checkout, path)
    if has_block(work.checkout, path) or path in work.writes:
        return False
    present = read_generated(work.checkout, path)
    end = b"\r\n" if present and b"\r\n" in (work.checkout.read(path) or b"") else b"\n"
    work.append(path, (("\n" if present else "") + BLOCK).encode().replace(b"\n", end))
    return True


def hiding_agents_md(checkout: Checkout) -> list[str]:
    """A warning for each file in the project that a host reads in place of AGENTS.md, and that lacks the block."""
    own = _followed(checkout, AGENTS_MD)
    paths = {host.title: file_read_by(checkout, host) for host in HOSTS.values()}
    hiding = {title: path for title, path in paths.items() if path != own and checkout.has(path)}
    return [
        f"{title} reads {path}, and not {AGENTS_MD}. To tell it too: xledger init --hooks"
        for title, path in hiding.items()
        if not has_block(checkout, path)
    ]


def _followed(checkout: Checkout, path: str) -> str:
    return (checkout.inside(path) if os.path.islink(checkout.full(path)) else None) or path
