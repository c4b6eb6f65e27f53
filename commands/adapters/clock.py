"""The one place that reads the time of day, and the time zone."""

from contextlib import suppress
from datetime import UTC, datetime, time, timedelta

from xledger.ledger.times import duration, exact, instant, timestamp

_END_OF_DAY = time(23, 59, 59)
_DAYS_AHEAD = {"yesterday": -1, "today": 0, "tomorrow": 1}
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def now() -> datetime:
    return datetime.now(UTC)


def typed(text: str) -> datetime | None:
    """Read an ISO 8601 date or time that a person typed, which is in their own time zone unless it has an offset."""
    if (days := _DAYS_AHEAD.get(text.strip().lower())) is not None:
        text = str(now().astimezone().date() + timedelta(days=days))
    with suppress(ValueError):
        parsed = datetime.fromisoformat(text.strip().upper())
        with suppress(ValueError, OverflowError, OSError):
            return parsed.astimezone(UTC)
        return None if parsed.tzinfo else parsed.replace(tzinfo=UTC)  # the system knows no zone for so far a date
    return None


def shown(at: str) -> str:
    """A stored instant as a person reads it: to the second, in their own time zone, and with its offset."""
    if (moment := instant(at)) is None:  # an adopted file can hold anything
        return at
    with suppress(ValueError, OverflowError, OSError):
        return moment.astimezone().isoformat(timespec="seconds").replace("+00:00", "Z")
    return timestamp(exact(moment))


def day_of(at: str) -> str:
    return shown(at)[:10]


def typed_due(text: str) -> str:
    """A day is due at its end. `tomorrow`, `friday` and spans such as `3d` count from now."""
    word = text.strip().lower().removeprefix("+")
    days = (_WEEKDAYS.index(word) - now().astimezone().weekday()) % 7 if word in _WEEKDAYS else _DAYS_AHEAD.get(word)
    span = duration(word) if days is None else timedelta(days=days)
    with suppress(OverflowError):
        if span is not None:
            moment = exact(now() + span)
            text = moment if span % timedelta(days=1) else day_of(moment)
    is_day = len(text.strip()) <= len("2026-07-01")
    if found := typed(f"{text.strip()}T{_END_OF_DAY}" if is_day else text):
        return exact(found.replace(microsecond=0))
    raise ValueError(f"{text!r} is not a due date: give one such as 2026-07-31, friday or 2w")


def shown_due(at: str) -> str:
    return day_of(at) if shown(at)[11:19] == str(_END_OF_DAY) else shown(at)
