"""Handing a scope to another agent: a one-time claim token is traded for a writer token. Only hashes are stored."""

from collections.abc import Sequence

from xledger.ledger.errors import GateRefusal, Refusal, command
from xledger.ledger.formats.paths import IN_PROGRESS
from xledger.ledger.handoff.events import Claimed, Handoff, Offered
from xledger.ledger.lease.owners import presents
from xledger.ledger.scope.events import Requeued
from xledger.ledger.scope.state import Scope
from xledger.ledger.scope.undone import undone
from xledger.ledger.store.stream import Stream
from xledger.ledger.tokens import fingerprint, hash_of


def standing(handoff: Handoff | None, scope: Scope, streams: Sequence[Stream[Scope]], seen: set[str]) -> Handoff | None:
    """A handoff ends when its scope is requeued or leaves pending/ and active/, wherever and under any name.

    If that is undone, the handoff stands again. Otherwise a cancel and its undo would rid anyone of the token.
    `streams` are those of all the scope's names, and `seen` is their events at the time of the offer.
    """
    if scope.folder not in IN_PROGRESS:
        return None
    return handoff if all(_exits(stream) - seen <= undone(stream) for stream in streams) else None


def _exits(stream: Stream[Scope]) -> set[str]:
    changes = ((each.id, stream.at(each.parents), stream.at((each.id,))) for each in stream)
    left = {
        id for id, old, new in changes if old and new and old.folder in IN_PROGRESS and new.folder not in IN_PROGRESS
    }
    return left | {each.id for each in stream if each.type == Requeued.TYPE}


def offer(streams: Sequence[Stream[Scope]], scope: Scope, token: str, to: str | None, *, forced: bool) -> Offered:
    if scope.folder not in IN_PROGRESS:
        message = f"Cannot hand off {scope.name}: it is in {scope.folder}/, not pending/ or active/."
        raise Refusal("wrong-folder", message, command("next", scope.name))
    return Offered(hash_of(token), [head for stream in streams for head in stream.heads], to, forced)


def claim(handoff: Handoff | None, name: str, presented: str, caller: set[str | None], token: str) -> Claimed:
    again = f"Ask for a new token: {command('scope:handoff', name)}"
    if handoff is None or hash_of(presented) != handoff.offer.token_hash:
        raise Refusal("token-unknown", f"That is not the claim token of {name}.", again)
    if handoff.writer_hash:
        raise Refusal("token-spent", f"The claim token of {name} was spent by {handoff.writer}.", again)
    require_addressee(handoff, name, caller)
    return Claimed(hash_of(token))


def require_addressee(handoff: Handoff, name: str, caller: set[str | None]) -> None:
    """Once it is claimed, the writer token speaks instead."""
    if handoff.offer.to and not handoff.writer_hash and not any(presents(each, handoff.offer.to) for each in caller):
        message = f"{name} was handed to {handoff.offer.to}."
        fix = f"Leave it to them. They take it with: {command('scope:claim', name)}"
        raise Refusal("token-not-yours", message, fix)


def require_writer(handoff: Handoff | None, name: str, presented: str | None) -> None:
    if handoff and handoff.writer_hash and hash_of(presented or "") != handoff.writer_hash:
        given = "another token" if presented else "none"
        message = (
            f"{handoff.writer} has claimed {name} (token {fingerprint(handoff.writer_hash)}), and you gave {given}."
        )
        reissue = command("scope:handoff", name, "--force", "--confirm")
        fix = f"Pass --writer-token, or set XLEDGER_WRITER_TOKEN. If the token is lost, a person can run: {reissue}"
        raise GateRefusal("writer-token", message, fix)
