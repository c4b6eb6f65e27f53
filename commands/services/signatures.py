"""Signatures on checkpoints and on approvals, which are grants, waivers and acknowledgements."""

from collections import ChainMap
from collections.abc import Callable
from datetime import datetime
from typing import Any, TypeVar

import orjson

from xledger.commands.adapters import ssh
from xledger.commands.work.policy import strict_value
from xledger.commands.work.project import Project
from xledger.ledger.authority.persons import signature_standing
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.finding import Acknowledgement
from xledger.ledger.scope.criteria import DISPOSITION
from xledger.ledger.scope.evidence_gate import Signed
from xledger.ledger.scope.same_name import history
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Event, Payload
from xledger.ledger.store.stream import Stream

APPROVAL, CHECKPOINT = "xledger-approval", "xledger-checkpoint"
"""Namespaces, so that the signature of a checkpoint cannot pass for that of an approval, or the other way round."""

Streams = Callable[[str], Stream[Any]]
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


def signer(content: bytes, signature: str, namespace: str, signers: str | None, at: str | None = None) -> str | None:
    """Who signed the content, or None if the signature is invalid or not by a signer allowed `at` that time.

    Without a file of allowed signers no key has a name, so a valid signature gives an empty string.
    """
    if signers is None:
        return "" if ssh.is_valid(content, signature, namespace) else None
    return ssh.signer(content, signature, namespace, signers, datetime.fromisoformat(at) if at else None)


def signed(project: Project, stream: str, payload: P, actor: str, key: str | None) -> P:
    """The approval with its signature. Call this without the write lock, since a key may ask for its passphrase."""
    signers = allowed_signers(project)
    statement = _statement(stream, payload.TYPE, actor, vars(payload))
    signature = sign(statement, key, APPROVAL) if key else None
    if signers and not (signature and signer(statement, signature, APPROVAL, signers)):
        fix = f"Pass --key, with a key in {signers}."
        raise Refusal("signature-required", "Policy requires an allowed signer's signature.", fix)
    return type(payload)(**vars(payload) | {"signature": signature})


def approver(event: Event, signers: str | None) -> str | None:
    """The signer in the allowed-signers file who signed an approval, or None if none did."""
    fields = orjson.loads(event.data or b"{}")
    if not (signers and fields.get("signature")):
        return None
    statement = _statement(event.stream, event.type, event.actor, fields)
    return signer(statement, fields["signature"], APPROVAL, signers, event.at)


def waiver_signers(signers: str | None, streams: Streams, scope: Scope) -> dict[str, str]:
    """Who signed each of the scope's current waivers, by its item. Unsigned ones are left out."""
    events = ChainMap(*(each.events for each in history(scope, streams, streams(scope.name))))
    waivers = {
        each.item: each.record["provenance"]["eventRef"] for each in scope.attestations if each.field == DISPOSITION
    }
    found = {item: approver(events[ref], signers) for item, ref in waivers.items() if ref in events}
    return {item: name for item, name in found.items() if name}


def signed_waivers(signers: str | None, streams: Streams, scope: Scope) -> Signed:
    """The items whose waivers are signed, or None if the policy asks for no signatures."""
    return frozenset(waiver_signers(signers, streams, scope)) if signers else None


def acknowledgement(signers: str | None, stream: Stream[tuple[Acknowledgement, ...]]) -> Acknowledgement | None:
    """The first that closes the finding. Where policy names allowed signers, it has to be signed by one."""
    return next((each for each in stream.state or () if not signers or approver(each.event, signers)), None)


def approval(project: Project) -> Callable[[Event], str]:
    """A function that describes the signature of a grant or a waiver: `signed by NAME`, or `unverified`."""
    signers = allowed_signers(project)
    return lambda event: signature_standing(approver(event, signers))


def _statement(stream: str, kind: str, actor: str | None, fields: dict[str, object]) -> bytes:
    """The bytes that are signed. They name the stream and the actor, so the signature is of no use for another."""
    unsigned = {key: value for key, value in fields.items() if key != "signature"}
    return orjson.dumps({"actor": actor, "data": unsigned, "stream": stream, "type": kind}, option=orjson.OPT_SORT_KEYS)
