"""Giving scopes the ranks that put them before or after another. Each other rank that changes is a changed file."""

from collections.abc import Sequence

from xledger.ledger.errors import Refusal

STEP = 10
"""New ranks leave room between them, so that a later move changes only the scope that moves."""
MAX_RANK = 10**15
MAX_NEWLY_RANKED = 100

Entry = tuple[str, int | None]


def following(highest: int | None, count: int) -> list[int]:
    start = (highest or 0) // STEP * STEP
    return [start + STEP * number for number in range(1, count + 1)]


def placed(queue: Sequence[Entry], moving: Sequence[str], anchor: str, *, after: bool) -> dict[str, int]:
    """The new ranks. `queue` has the anchor and the others of its priority, in order, without those that move."""
    index = [name for name, _ in queue].index(anchor) + after
    ahead, behind = queue[:index], queue[index:]
    low = max((rank for _, rank in ahead if rank is not None), default=None)
    high = behind[0][1] if behind else None
    if high is not None:
        return _between(low, high, moving, behind)
    # Any rank comes before none, so those ahead that have none need one to stay ahead.
    unranked = [name for name, rank in ahead if rank is None]
    if len(unranked) > MAX_NEWLY_RANKED:
        message = f"{len(unranked)} scopes with no rank come before that place, and each would have to be given one."
        fix = "Give a --rank, which puts it before all of those, or --priority low, which puts it after them."
        raise Refusal("too-many-unranked", message, fix)
    names = [*unranked, *moving]
    return dict(zip(names, following(low, len(names)), strict=True))


def _between(low: int | None, high: int, moving: Sequence[str], behind: Sequence[Entry]) -> dict[str, int]:
    if low is None:
        low = min(0, high - len(moving) - 1)
    gap = max(1, (high - low) // (len(moving) + 1))
    ranks = {name: low + gap * number for number, name in enumerate(moving, 1)}
    last = ranks[moving[-1]]
    for name, rank in behind:
        if rank is None or rank > last:
            break
        ranks[name] = last = last + 1
    return ranks
