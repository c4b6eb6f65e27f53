"""Counts of tokens, and what they cost."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from xledger.ledger.named_tuple import NamedTuple

Prices = Mapping[str, Mapping[str, float | None]]
"""Policy `tokenPrices`: for a model's name or a pattern, the price of a million tokens of each kind."""
KINDS = ("input", "output", "cacheRead", "cacheWrite")
"""The fields of `Tokens`, as policy and reports spell them."""


class Tokens(NamedTuple):
    input: int = 0
    """Only the input that was neither read from the cache nor written to it."""
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0


def total(counts: Iterable[Iterable[int]]) -> Tokens:
    return Tokens(*map(sum, zip(*counts, strict=True)))


def cost(tokens: Tokens, model: str, prices: Prices) -> float | None:
    """None unless policy prices every kind that was used. The longest pattern that fits the model counts."""
    fitting = [model] if model in prices else [each for each in prices if fnmatchcase(model, each)]
    price = prices[max(fitting, key=len)] if fitting else {}
    used = [(count, price.get(kind)) for kind, count in zip(KINDS, tokens, strict=True) if count]
    priced = [count * each for count, each in used if each is not None]
    return sum(priced) / 1e6 if len(priced) == len(used) else None
