"""The evidence and waivers that a scope has accepted, each with the terms that it was given for."""

from collections.abc import Iterable
from functools import cached_property

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.scope.criteria import record_digest

Pair = tuple[str, str]
"""The digests of a record, and of a criterion's terms."""


class Vouched:
    """A set of pairs that only grows.

    Each state of a scope has one, so it refers to the earlier sets and does not copy them. Few commands ask for the
    pairs, so they are hashed and gathered only then.
    """

    def __init__(
        self, *earlier: "Vouched", pairs: Iterable[Pair] = (), recorded: tuple[Object, str] | None = None
    ) -> None:
        """`recorded` is one more pair: the fields of an item that hold its record, and the digest of its terms."""
        self._earlier, self._pairs, self._recorded = earlier, pairs, recorded

    @cached_property
    def pairs(self) -> frozenset[Pair]:
        found, seen, waiting = set[Pair](), {self}, [self]
        for each in waiting:
            if "pairs" in vars(each):
                found |= each.pairs
                continue
            if each._recorded:
                fields, terms = each._recorded
                each._pairs, each._recorded = [*each._pairs, (record_digest(fields) or "", terms)], None
            found.update(each._pairs)
            waiting += [earlier for earlier in each._earlier if earlier not in seen]
            seen.update(each._earlier)
        return frozenset(found)
