"""Instants and durations, and their spellings. Nothing here reads the clock."""

import re
from datetime import UTC, datetime, timedelta

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST = datetime.min.replace(tzinfo=UTC)

_SECONDS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1}


def instant(value: object) -> datetime | None:
    """Read an ISO 8601 date or time, which is UTC unless it has an offset."""
    if isinstance(value, str):
        try:
            parsed = datetime.fromisoformat(value.strip().upper())
            return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        except (ValueError, OverflowError):
            return None
    return None


def exact(moment: datetime) -> str:
    """The spelling in events and tables. Its width is fixed, so it sorts as text."""
    return f"{moment.date().isoformat()}T{moment.time().isoformat('microseconds')}Z"


def timestamp(at: str) -> str:
    """The spelling in Directive's files: an `exact` instant cut to whole seconds."""
    return at[:19] + "Z"


def duration(text: str) -> timedelta | None:
    """Read `7d`, `24 h` or `P1DT12H`."""
    if short := re.fullmatch(r"\s*([0-9]{1,12})\s*([wdhms])\s*", text.lower()):
        parts = {short[2]: short[1]}
    else:
        d, h, m, s = (f"(?:(?P<{unit}>[0-9]{{1,12}}){unit})?" for unit in "dhms")
        iso = re.fullmatch(rf"\s*p{d}(?:t{h}{m}{s})?\s*", text.lower())
        parts = {unit: count for unit, count in iso.groupdict().items() if count} if iso else {}
    seconds = sum(int(count) * _SECONDS[unit] for unit, count in parts.items())
    return timedelta(seconds=seconds) if parts and seconds < timedelta.max.total_seconds() else None


def before(moment: datetime, span: timedelta) -> datetime:
    """`moment - span`, stopping where the calendar starts."""
    return moment - min(span, moment - EARLIEST)


def spoken(seconds: float) -> str:
    """A duration in its two largest units, such as `3d 4h`."""
    left, parts = round(seconds), list[str]()
    for unit in "dhms":
        count, left = divmod(left, _SECONDS[unit])
        if count or parts:
            parts.append(f"{count}{unit}")
    return " ".join(parts[:2]) or "0s"
