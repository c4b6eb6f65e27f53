"""The tokens that agents used in a window of time, by scope, phase and model, and what they cost."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from sqlite3 import Connection

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.usage import tokens
from xledger.ledger.usage.events import Entry
from xledger.ledger.usage.tokens import KINDS, Prices, Tokens
from xledger.projections.read import queue, snapshots

UNKNOWN, NO_SCOPE = "unknown", "(no scope)"


def rollup(db: Connection, window: tuple[str, str], prices: Prices) -> Object:
    every = (entry for usage in snapshots.all_under(db, "usage") for entry in usage["entries"])
    entries = [each for each in every if window[0] <= each["at"] <= window[1]]

    def by(key: Callable[[Entry], str]) -> Object:
        groups = defaultdict(list)
        for entry in entries:
            groups[key(entry)].append(entry)
        return {name: _sum(groups[name], prices) for name in sorted(groups)}

    return {
        **_sum(entries, prices),
        "byScope": by(lambda each: queue.named(db, each["scope"]) if each["scope"] else NO_SCOPE),
        "byPhase": by(lambda each: each["phase"]),
        "byModel": by(lambda each: each["model"] or UNKNOWN),
    }


def _sum(entries: Sequence[Entry], prices: Prices) -> Object:
    """Where no session could be counted, each count is `unknown`. `cost` is None unless all is priced."""
    counted = [(Tokens(*each["tokens"]), each["model"] or UNKNOWN) for each in entries if each["tokens"]]
    whole, costs = tokens.total(each for each, _ in counted), [tokens.cost(*each, prices) for each in counted]
    counts: Object = dict(zip(KINDS, whole, strict=True)) | {"total": sum(whole)}
    return {
        **(dict.fromkeys(counts, UNKNOWN) if entries and not counted else counts),
        "cost": round(sum(filter(None, costs)), 6) if costs and None not in costs else None,
        "unknownSessions": len(entries) - len(counted),
    }
