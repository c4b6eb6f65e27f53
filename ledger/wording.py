"""Phrases that many messages share."""

from collections.abc import Sequence


def first_few(items: Sequence[object], count: int) -> list[str]:
    """The first items, and then how many were left out."""
    return [*map(str, items[:count]), *[f"and {len(items) - count} more"] * (len(items) > count)]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def one_line(value: object) -> str:
    return " ".join(str("" if value is None else value).split())
