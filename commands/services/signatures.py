"""Signing with an SSH key and checking against an allowed-signers file, as git does."""

import os
from collections.abc import Callable
from typing import TypeVar

import orjson

from xledger.commands.work.policy import guarding
from xledger.commands.work.project import Project
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Signed
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream

APPROVAL, CHECKPOINT = "xledger-approval", "xledger-checkpoint"
"""Namespaces, so that a signature of one thing cannot pass for another's."""

P = TypeVar("P", bound=Payload)


def allowed_signers(project: Project) -> str | None:
    """The file that policy names. Where there is one, grants and waivers must be signed."""
    path = guarding(project, "allowedSigners")
    return project.checkout.full(path) if path else None


def sign(content: bytes, key: str, namespace: str) -> str:
    signature = _ssh_keygen("sign", "-n", namespace, "-f", os.path.expanduser(key), stdin=content)
    if signature is None:
        raise BadUsage("cannot-sign", f"ssh-keygen could not sign with {key}.", "Give --key an SSH private key.")
    return signature


def signer(content: bytes, signature: str, namespace: str, signers: str | None) -> str | None:
    """Who signed, or None. With no allowed signers, a sound signature is by nobody in particular: an empty name."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        with open(path := os.path.join(folder, "signature"), "w", encoding="utf-8", newline="\n") as file:
            file.write(signature)
        if signers is None:
            return None if _ssh_keygen("check-novalidate", "-n", namespace, "-s", path, stdin=content) is None else ""
        for name in (_ssh_keygen("find-principals", "-f", signers, "-s", path) or "").splitlines():
            if _ssh_keygen("verify", "-f", signers, "-I", name, "-n", namespace, "-s", path, stdin=content) is not None:
                return name
    return None


def signed(project: Project, stream: str, payload: P, actor: str, key: str | None) -> P:
    """The approval with its signature. Call it before taking the turn, since a key may ask for its passphrase."""
    signers, statement = allowed_signers(project), _statement(stream, payload.TYPE, actor, vars(payload))
    signature = sign(statement, key, APPROVAL) if key else None
    if signers and not (signature and signer(statement, signature, APPROVAL, signers)):
        raise Refusal(
            "signature-required",
            "Policy requires an allowed signer's signature.",
            f"Pass --key, with a key in {signers}.",
        )
    return type(payload)(**vars(payload) | {"signature": signature})


def approver(project: Project, event: Event) -> str | None:
    """The allowed signer who signed a grant or a waiver. Any other approval is unverified."""
    return _approver(event, allowed_signers(project))


def _approver(event: Event, signers: str | None) -> str | None:
    fields = orjson.loads(event.data or b"{}")
    if not (signers and fields.get("signature")):
        return None
    return signer(_statement(event.stream, event.type, event.actor, fields), fields["signature"], APPROVAL, signers)


def waiver_signers(project: Project, stream: Stream[Scope], scope: Scope) -> dict[str, str]:
    """Who signed each waiver that stands, by its item."""
    waivers = (each for each in scope.attestations if each.field == DISPOSITION)
    found = {each.item: approver(project, stream.events[each.record["provenance"]["eventRef"]]) for each in waivers}
    return {item: name for item, name in found.items() if name}


def signed_waivers(project: Project, stream: Stream[Scope], scope: Scope) -> Signed:
    return frozenset(waiver_signers(project, stream, scope)) if allowed_signers(project) else None


def approval(project: Project) -> Callable[[Event], str]:
    """Tells how the signature of a grant or a waiver stands."""
    signers = allowed_signers(project)
    return lambda event: signature_standing(_approver(event, signers))


def _statement(stream: str, kind: str, actor: str | None, fields: dict[str, object]) -> bytes:
    unsigned = {key: value for key, value in fields.items() if key != "signature"}
    return orjson.dumps({"actor": actor, "data": unsigned, "stream": stream, "type": kind}, option=orjson.OPT_SORT_KEYS)


def _ssh_keygen(*args: str, stdin: bytes = b"") -> str | None:
    import subprocess

    try:
        done = subprocess.run(["ssh-keygen", "-Y", *args], input=stdin, capture_output=True)
    except FileNotFoundError:
        raise BadUsage("no-ssh-keygen", "Signatures need ssh-keygen.", "Install OpenSSH 8.2 or later.") from None
    return None if done.returncode else done.stdout.decode(errors="replace")
