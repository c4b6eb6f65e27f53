"""Summaries of a list of measurements."""

from collections.abc import Sequence
from math import ceil


def median(ordered: Sequence[float]) -> float | None:
    return (ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) / 2 if ordered else None


def percentile(ordered: Sequence[float], percent: int) -> float | None:
    """By nearest rank, so the result is always one of the measurements."""
    return ordered[ceil(len(ordered) * percent / 100) - 1] if ordered else None
