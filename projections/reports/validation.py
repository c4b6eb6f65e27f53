"""Finding what is wrong with a project's briefs: in each one, and in how they refer to each other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from xledger.ledger.formats import xbrief_schema
from xledger.ledger.formats.exact_json import object_of, text_of
from xledger.ledger.formats.paths import PROJECT_DEFINITION, STATUSES, is_conventional
from xledger.ledger.formats.xbrief import PLAN_LINKS, Link, plain_key
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.criteria import CHECK, criteria
from xledger.ledger.scope.file_state import Copy
from xledger.ledger.scope.state import OPEN

_ORIGINS = ("github-issue", "github-pr", "jira-ticket", "user-request", "spec-section")
_OPPOSITE = {"parent": "child", "child": "parent"}


class Problem(NamedTuple):
    level: str
    """`error` or `warning`."""
    code: str
    path: str
    message: str


MovedTo = Callable[[str], str | None]
"""Given a link, where the ledger has since moved the brief that was there."""


def problems(
    copies: Sequence[Copy], *, strict_origin_types: bool = False, moved_to: MovedTo = lambda link: None
) -> Iterator[Problem]:
    """What `xbrief:validate` reports."""
    by_link = {copy.place.link: copy for copy in copies}
    yield from twins(copies)
    for copy in copies:
        yield from _own_problems(copy)
        if copy.place.folder:
            yield from _link_problems(copy, by_link, moved_to)
            yield from _origin_problems(copy, strict=strict_origin_types)
        elif copy.place.stream == PROJECT_DEFINITION:
            yield from _definition_problems(copy, by_link)


def imperfections(copies: Sequence[Copy]) -> Iterator[Problem]:
    """What `init` warns of when it adopts the briefs that a project already has."""
    yield from twins(copies)
    for copy in copies:
        yield from _own_problems(copy)
        brief, path = copy.brief, copy.place.path
        if not copy.place.folder:
            continue
        if any("uri" not in each or not text_of(each.get("type")).startswith("x-") for each in brief.references):
            yield Problem("warning", "old-reference", path, "a reference has an old shape")
        if copy.place.folder == "completed" and any(item.status in OPEN for item in brief.items()):
            yield Problem("warning", "open-items", path, "it is in completed/ with items still open")
        if not (brief.stamped_at() or brief.created_at()):
            yield Problem("warning", "no-timestamp", path, "it has no timestamp, so the date in its name is used")


def twins(copies: Sequence[Copy]) -> Iterator[Problem]:
    """Twins are files in different places that have the same scope name."""
    paths = defaultdict(list)
    for copy in copies:
        paths[copy.place.stream].append(copy.place.path)
    for *others, last in paths.values():
        for path in others:
            yield Problem("error", "twin", path, f"it is a twin of {last}")


def _own_problems(copy: Copy) -> Iterator[Problem]:
    place = copy.place
    for fault in xbrief_schema.faults(copy.brief):
        yield Problem("error", "schema", place.path, fault)
    if place.folder and not is_conventional(place.stream):
        yield Problem("error", "bad-name", place.path, "its name is not YYYY-MM-DD-lower-case-words")
    if place.folder and copy.brief.status not in STATUSES[place.folder]:
        message = f"{place.folder}/ allows {' or '.join(STATUSES[place.folder])}, not {copy.brief.status!r}"
        yield Problem("error", "wrong-status", place.path, message)
    for each in criteria(copy.brief) if CHECK in copy.brief.text else ():
        if not isinstance(each.item.fields.get(CHECK, ""), str) or "\0" in each.check:
            message = f"{CHECK} of item {each.label} must be one line for a shell, as a string"
            yield Problem("error", "bad-check", place.path, message)


def _linked_path(link: Link) -> str:
    return text_of(link.holder[link.key]).removeprefix("file://").removeprefix("./")


def _link_problems(copy: Copy, by_link: dict[str, Copy], moved_to: MovedTo) -> Iterator[Problem]:
    def leads_here(back: Link) -> bool:
        path = _linked_path(back)
        return back.target == copy.place.stream or (path not in by_link and by_link.get(moved_to(path) or "") is copy)

    for link in copy.brief.links():
        other = by_link.get(_linked_path(link))
        if other is None and (present := moved_to(_linked_path(link))) in by_link:
            # One branch made the link while another moved its target, and a merge records nothing to mend that.
            message = f"its {link.kind} {_linked_path(link)} has moved to {present}"
            yield Problem("warning", "moved-link", copy.place.path, message)
        elif other is None:
            yield Problem(
                "error", "broken-link", copy.place.path, f"its {link.kind} {_linked_path(link)} does not exist"
            )
        elif other.place.folder and not any(map(leads_here, other.brief.links())):
            message = f"its {link.kind} {_linked_path(link)} does not name it as a {_OPPOSITE[link.kind]}"
            yield Problem("error", "one-way-link", copy.place.path, message)


def _origin_problems(copy: Copy, *, strict: bool) -> Iterator[Problem]:
    def is_origin(kind: str) -> bool:
        prefix, _, subtype = kind.rpartition("/")
        known = prefix in ("x-xbrief", "x-vbrief")
        if strict:
            return known and subtype in _ORIGINS
        return subtype.startswith(_ORIGINS) or (known and kind not in PLAN_LINKS)

    kinds = (text_of(each.get("type")) for each in copy.brief.references)
    if copy.place.folder in ("pending", "active") and not any(map(is_origin, kinds)):
        yield Problem("warning", "no-origin", copy.place.path, "no reference says where this work came from")


def _definition_problems(copy: Copy, by_link: dict[str, Copy]) -> Iterator[Problem]:
    present = set(map(plain_key, copy.brief.narratives))
    for key in ("overview", "techstack"):
        if key not in present:
            yield Problem("error", "narrative-missing", copy.place.path, f"it needs the narrative {key!r}")
    sources = (
        (text_of(object_of(item.fields.get("metadata")).get("source_path")), item) for item in copy.brief.items()
    )
    listed = {source: item.status for source, item in sources if source}
    actual = {link: each.status for link, each in by_link.items() if each.place.folder}
    if listed != actual:
        message = "its registry is stale; refresh it with: xledger project:render"
        yield Problem("warning", "stale-registry", copy.place.path, message)
