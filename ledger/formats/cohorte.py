"""cohorte's reports: readiness, build, review and the metrics log. A model writes them, so all is checked."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from xledger.ledger.digest import digest
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable, object_of
from xledger.ledger.formats.models import Count, cause_of
from xledger.ledger.times import exact, instant
from xledger.ledger.tokens import scrubbed

MAX_BYTES = 1 << 20

Seconds = Annotated[float, Field(ge=0, lt=1e9)]


def _whole_number(value: object) -> object:
    found = isinstance(value, str | float) and re.fullmatch(r"\s*([0-9]{1,15})(?:\.0+)?\s*", str(value))
    return int(found[1]) if found else value


class _Report(BaseModel):
    model_config = ConfigDict(strict=True)

    id: str | None = None
    seconds: Seconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: object) -> object:
        """A field that is null counts as absent."""
        if not isinstance(fields, dict):
            return fields
        return {key: value for key, value in fields.items() if value is not None}


class Readiness(_Report):
    phase: Literal["readiness", "build"] = "readiness"
    verdict: Literal["READY", "RESERVATIONS", "NOT-READY"]
    gaps: list[str] = []
    surfaces: list[str] = []


class Build(_Report):
    phase: Literal["build", "fix"] = "build"
    surfaces: dict[str, str]
    dead: list[str] = []


class Verdict(_Report):
    phase: Literal["review"] = "review"
    blocking: Annotated[Count | None, BeforeValidator(_whole_number)] = None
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
    text = exact_json.decode(content)
    if "```" not in text or exact_json.normal(text).lstrip().startswith(("{", "[")):
        return text
    from markdown_it import MarkdownIt

    # A model often puts its report in a fence. With several, nobody can say which is meant.
    fences = [each.content for each in MarkdownIt().parse(exact_json.normal(text)) if each.type == "fence"]
    return fences[0] if len(fences) == 1 else text


def read(model: type[R], text: str) -> R:
    exact_json.loads(text)  # it has limits that pydantic lacks, and its errors name the line
    try:
        return model.model_validate_json(scrubbed(exact_json.normal(text)))
    except ValidationError as error:
        raise Unreadable(cause_of(error)) from None


def is_blank(text: str) -> bool:
    return not exact_json.normal(text).strip()


def feature_of(text: str) -> str | None:
    """The id of the feature that a report says it is about."""
    return None if is_blank(text) else read(_Report, text).id


def is_not_ready(text: str) -> bool:
    return object_of(exact_json.loads(text)).get("verdict") == "NOT-READY"


def fingerprint(items: list[str]) -> str:
    """A digest of the blocking findings, in any order. Two reviews that share one found the same problems."""
    return digest(b"".join(item + b"\n" for item in sorted(map(str.encode, items))))[:16] if items else ""


def timings(text: str) -> list[tuple[str, str, float]]:
    """The time, phase and seconds of each batch in the metrics log.

    Older logs have a line for each surface of a batch. The batch took as long as the slowest of them.
    """
    batches: dict[tuple[str, str, str], float] = {}
    for line in exact_json.normal(text).split("\n"):
        with suppress(ValidationError):
            metric = _Metric.model_validate_json(line)
            if at := instant(metric.ts):
                key = exact(at), metric.phase, metric.feature
                batches[key] = max(metric.seconds, batches.get(key, 0))
    return [(at, phase, seconds) for (at, phase, _), seconds in batches.items()]


def deferred_findings(report: Verdict) -> Iterator[tuple[str, str, str]]:
    """The id, the domain and the text of each finding that a review deferred.

    cohorte itself gives only a count. Findings that are counted but not listed share one entry, so that none is lost.
    """
    items = report.deferred_items + (report.deferred if isinstance(report.deferred, list) else [])
    times_seen = Counter[str]()
    for domain, text in dict.fromkeys(map(_domain_and_text, items)):
        # The id leaves out line numbers, which shift between passes while the finding stays the same.
        key = re.sub(r":\d+", "", text).lower()
        times_seen[key] += 1
        yield digest(f"{key} {times_seen[key]}".encode())[:8], domain, text
    if isinstance(report.deferred, int) and report.deferred > len(items):
        yield "unnamed", "shared", "Deferred findings that only the review's own notes name"


def _domain_and_text(item: str | dict[str, Any]) -> tuple[str, str]:
    """A finding is `surface|file|problem`, or free text, or an object."""
    if isinstance(item, str):
        domain, *parts = item.split("|", 2) if item.count("|") >= 2 else ("", item)
    else:
        fields = {key: str(value) for key, value in item.items() if value is not None}
        domain = fields.pop("surface", "") or fields.pop("domain", "")
        where = ":".join(filter(None, (fields.pop("file", ""), fields.pop("line", ""))))
        parts = [fields.pop("severity", ""), where, *fields.values()]
    text = " ".join(" · ".join(filter(None, parts)).split())
    return domain.strip() or "shared", text.removeprefix("- [ ] ")
