"""Signatures on checkpoints and on approvals, which are grants and waivers."""

from collections.abc import Callable
from typing import TypeVar

import orjson

from xledger.commands.adapters import ssh
from xledger.commands.work.policy import strict_value
from xledger.commands.work.project import Project
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Signed
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream

APPROVAL, CHECKPOINT = "xledger-approval", "xledger-checkpoint"
"""Namespaces, so that the signature of a checkpoint cannot pass for that of an approval, or the other way round."""

P = TypeVar("P", bound=Payload)


def allowed_signers(project: Project) -> str | None:
    """The path of the allowed-signers file. If the policy names one, grants and waivers must be signed."""
    path = strict_value(project, "allowedSigners")
    return project.checkout.full(path) if path else None


def sign(content: bytes, key: str, namespace: str) -> str:
    signature = ssh.sign(content, key, namespace)
    if signature is None:
        raise BadUsage("cannot-sign", f"ssh-keygen could not sign with {key}.", "Give --key an SSH private key.")
    return signature


def signer(content: bytes, signature: str, namespace: str, signers: str | None) -> str | None:
    """Who signed the content, or None if the signature is invalid or not by an allowed signer.

    Without a file of allowed signers no key has a name, so a valid signature gives an empty string.
    """
    if signers is None:
        return "" if ssh.is_valid(content, signature, namespace) else None
    return ssh.signer(content, signature, namespace, signers)


def signed(project: Project, stream: str, payload: P, actor: str, key: str | None) -> P:
    """The approval with its signature. Call this without the write lock, since a key may ask for its passphrase."""
    signers = allowed_signers(project)
    statement = _statement(stream, payload.TYPE, actor, vars(payload))
    signature = sign(statement, key, APPROVAL) if key else None
    if signers and not (signature and signer(statement, signature, APPROVAL, signers)):
        fix = f"Pass --key, with a key in {signers}."
        raise Refusal("signature-required", "Policy requires an allowed signer's signature.", fix)
    return type(payload)(**vars(payload) | {"signature": signature})


def approver(project: Project, event: Event) -> str | None:
    """The allowed signer who signed a grant or a waiver, or None if none did."""
    return _approver(event, allowed_signers(project))


def waiver_signers(project: Project, stream: Stream[Scope], scope: Scope) -> dict[str, str]:
    """Who signed each of the scope's current waivers, by its item. Unsigned ones are left out."""
    waivers = (each for each in scope.attestations if each.field == DISPOSITION)
    found = {each.item: approver(project, stream.events[each.record["provenance"]["eventRef"]]) for each in waivers}
    return {item: name for item, name in found.items() if name}


def signed_waivers(project: Project, stream: Stream[Scope], scope: Scope) -> Signed:
    """The items whose waivers are signed, or None if the policy asks for no signatures."""
    return frozenset(waiver_signers(project, stream, scope)) if allowed_signers(project) else None


def approval(project: Project) -> Callable[[Event], str]:
    """A function that describes the signature of a grant or a waiver: `signed by NAME`, or `unverified`."""
    signers = allowed_signers(project)
    return lambda event: signature_standing(_approver(event, signers))


def _approver(event: Event, signers: str | None) -> str | None:
    fields = orjson.loads(event.data or b"{}")
    if not (signers and fields.get("signature")):
        return None
    return signer(_statement(event.stream, event.type, event.actor, fields), fields["signature"], APPROVAL, signers)


def _statement(stream: str, kind: str, actor: str | None, fields: dict[str, object]) -> bytes:
    """The bytes that are signed. They name the stream and the actor, so the signature is of no use for another."""
    unsigned = {key: value for key, value in fields.items() if key != "signature"}
    return orjson.dumps({"actor": actor, "data": unsigned, "stream": stream, "type": kind}, option=orjson.OPT_SORT_KEYS)
