"""cohorte's reports: readiness, build, review and the metrics log. A model writes them, so nothing is assumed."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable, object_of
from xledger.ledger.formats.models import Count, cause_of
from xledger.ledger.review.events import BuildRecorded, ReadinessRecorded, ReviewRecorded
from xledger.ledger.store.event import digest
from xledger.ledger.times import exact, instant
from xledger.ledger.tokens import scrubbed

MAX_BYTES = 1 << 20

Seconds = Annotated[float, Field(ge=0, lt=1e9)]


class _Report(BaseModel):
    model_config = ConfigDict(strict=True)

    id: str | None = None
    seconds: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: object) -> object:
        return (
            {key: value for key, value in fields.items() if value is not None} if isinstance(fields, dict) else fields
        )


class _Readiness(_Report):
    phase: Literal["readiness", "build"] = "readiness"
    verdict: Literal["READY", "RESERVATIONS", "NOT-READY"]
    gaps: list[str] = []
    surfaces: list[str] = []


class _Build(_Report):
    phase: Literal["build", "fix"] = "build"
    surfaces: dict[str, str]
    dead: list[str] = []


class _Verdict(_Report):
    phase: Literal["review"] = "review"
    blocking: Count | None = None
    security: Any = None
    surfaces: Any = None
    aborted: str | bool | None = None
    unreviewed: list[str] = []
    blocking_items: list[str] = []
    fingerprint: str | None = None
    deferred: Count | list[str | dict[str, Any]] | None = None
    deferred_items: list[str | dict[str, Any]] = []


class _Metric(BaseModel):
    ts: str
    feature: str
    phase: str
    seconds: Seconds


R = TypeVar("R", bound=_Report)


def decode(content: bytes) -> str:
    if len(content) > MAX_BYTES:
        raise Unreadable(f"it is over the limit of {MAX_BYTES >> 20} MiB")
    return exact_json.decode(content)


def subject_of(text: str) -> str | None:
    """The feature that a report says it is about."""
    return _read(_Report, text).id if exact_json.normal(text).strip() else None


def is_not_ready(text: str) -> bool:
    return object_of(exact_json.loads(text)).get("verdict") == "NOT-READY"


def readiness(text: str) -> ReadinessRecorded:
    report = _read(_Readiness, text)
    return ReadinessRecorded(report.verdict, report.gaps, report.surfaces, seconds=report.seconds)


def build(text: str) -> BuildRecorded:
    """A surface with an error has still answered. A dead one has not."""
    report = _read(_Build, text)
    dead = dict.fromkeys(report.dead + [key for key, result in report.surfaces.items() if result == "dead"])
    fault = f"dead surfaces: {', '.join(dead)}" if dead else None
    return BuildRecorded(report.phase, report.surfaces, fault, seconds=report.seconds)


def review(text: str) -> ReviewRecorded:
    """Only `blocking` decides, and only if every reviewer answered. The word in `verdict` is never consulted."""
    if not exact_json.normal(text).strip():
        return ReviewRecorded(fault="the reviewer was silent")
    report = _read(_Verdict, text)
    counts = [report.security, *(object_of(each).get("blocking") for each in object_of(report.surfaces).values())]
    faults = {
        f"it was aborted ({report.aborted})": report.aborted,
        f"nobody reviewed {', '.join(report.unreviewed)}": report.unreviewed,
        "it has no count of blocking findings": report.blocking is None,
        "it has blocking findings but counts none": any([report.blocking_items, *counts]) and not report.blocking,
    }
    fault = next((cause for cause, found in faults.items() if found), None)
    return ReviewRecorded(
        outcome="unverified" if fault else "failed" if report.blocking else "passed",
        fault=fault,
        blocking=report.blocking,
        blocking_items=tuple(report.blocking_items),
        fingerprint=fingerprint(report.blocking_items) or (report.blocking and report.fingerprint) or "",
        deferred=tuple(_deferred(report)),
        seconds=report.seconds,
    )


def fingerprint(items: list[str]) -> str:
    return digest(b"".join(item + b"\n" for item in sorted(map(str.encode, items))))[:16] if items else ""


def timings(text: str) -> list[tuple[str, str, float]]:
    """The time, phase and seconds of each batch. Older logs have a line for each surface of one."""
    batches: dict[tuple[str, str, str], float] = {}
    for line in exact_json.normal(text).split("\n"):
        with suppress(ValidationError):
            metric = _Metric.model_validate_json(line)
            if at := instant(metric.ts):
                key = exact(at), metric.phase, metric.feature
                batches[key] = max(metric.seconds, batches.get(key, 0))
    return [(at, phase, seconds) for (at, phase, _), seconds in batches.items()]


def _deferred(report: _Verdict) -> Iterator[tuple[str, str, str]]:
    """cohorte gives only a count. Those that a report does not spell out get one entry, so that none is lost."""
    items = report.deferred_items + (report.deferred if isinstance(report.deferred, list) else [])
    alike = Counter[str]()
    for domain, text in dict.fromkeys(map(_entry, items)):
        # Line numbers shift between passes, and the finding is still the same.
        alike[key := re.sub(r":\d+", "", text).lower()] += 1
        yield digest(f"{key} {alike[key]}".encode())[:8], domain, text
    if isinstance(report.deferred, int) and report.deferred > len(items):
        yield "unnamed", "shared", "Deferred findings that only the review's own notes name"


def _entry(item: str | dict[str, Any]) -> tuple[str, str]:
    if isinstance(item, str):
        domain, *parts = item.split("|", 2) if item.count("|") >= 2 else ("", item)
    else:
        fields = {key: str(value) for key, value in item.items() if value is not None}
        domain = fields.pop("surface", "") or fields.pop("domain", "")
        where = ":".join(filter(None, (fields.pop("file", ""), fields.pop("line", ""))))
        parts = [fields.pop("severity", ""), where, *fields.values()]
    return domain.strip() or "shared", " ".join(" · ".join(filter(None, parts)).split()).removeprefix("- [ ] ")


def _read(model: type[R], text: str) -> R:
    exact_json.loads(text)  # for its limits, and for causes that name the line
    try:
        return model.model_validate_json(scrubbed(exact_json.normal(text)))
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None
