"""Summaries of a sorted list of measurements. Each is None if the list is empty."""

from collections.abc import Sequence
from math import ceil


def median(ordered: Sequence[float]) -> float | None:
    count = len(ordered)
    return (ordered[(count - 1) // 2] + ordered[count // 2]) / 2 if count else None


def percentile(ordered: Sequence[float], percent: int) -> float | None:
    """By nearest rank, so the result is always one of the measurements."""
    return ordered[ceil(len(ordered) * percent / 100) - 1] if ordered else None
