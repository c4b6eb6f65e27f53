"""Creating and checking artifacts: xBRIEF documents that are no part of the lifecycle.

In both services `form` is `json`, `md` or `both`, and `out` is the path of a file, with or without its ending.
"""

import posixpath

from xledger.commands.adapters import user_paths
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.service import service
from xledger.commands.work.write import write
from xledger.ledger import artifact
from xledger.ledger.errors import BadUsage, Refusal, command
from xledger.ledger.formats import exact_json, xbrief_schema
from xledger.ledger.formats.exact_json import Object, Unreadable
from xledger.ledger.formats.paths import place_at
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.scope.creation import new_brief
from xledger.projections.pages import specification


class Created(NamedTuple):
    paths: list[str]
    style: str

    def as_json(self) -> Object:
        return self._asdict()


@service
def create(
    caller: Caller,
    form: str,
    out: str,
    style: str | None = None,
    title: str | None = None,
    plan_id: str | None = None,
    *,
    force: bool = False,
) -> Created:
    """Write a blank artifact. `force` replaces files that are there, once their text is on record."""
    paths, style = _paths(caller.checkout, form, out), style or "scope"
    for path in paths.values():
        if place_at(path):
            raise Refusal("in-the-lifecycle", f"{path} would be one of the project's briefs.", command("scope:create"))
        if caller.checkout.stat(path) and not force:
            raise Refusal("in-the-way", f"{path} exists.", "To replace it, add --force.")
    file_stem = posixpath.basename(next(iter(paths.values()))).rsplit(".", 2)[0]
    brief = new_brief("xbrief", artifact.blank_plan(title or file_stem, style, plan_id))
    with write(caller, "xbrief:create", create=True) as work:
        for ending, path in paths.items():
            work.text_files.notice("artifact", path)
            work.text_files.write("artifact", path, brief.text if ending == "json" else specification.artifact(brief))
    return Created(list(paths.values()), style)


@service
def verify(caller: Caller, form: str, out: str, style: str | None = None) -> list[str]:
    """Refuse an artifact that has any fault. Returns the paths that were checked. This needs no ledger."""
    paths = _paths(caller.checkout, form, out)
    faults: list[str] = []
    brief = None  # the JSON file comes first, so that the Markdown file can be compared with it
    for ending, path in paths.items():
        try:
            text = _read(caller.checkout, path)
            if ending == "json":
                brief = Brief.parse(text)
                found = [*xbrief_schema.faults(brief), *artifact.narrative_faults(brief.narratives, style)]
            else:
                found = artifact.markdown_faults(text, style, brief)
        except Unreadable as cause:
            found = [str(cause)]
        faults += [f"{path}: {fault}" for fault in found]
    if faults:
        raise Refusal("invalid", "\n".join(faults), "Correct the files, or make them again with xbrief:create.")
    return list(paths.values())


def _paths(checkout: Checkout, form: str, out: str) -> dict[str, str]:
    path = checkout.inside(user_paths.expanded(out))
    if path is None:
        raise BadUsage("outside-project", f"{out} is outside the project.", "Give --out a path inside it.")
    return artifact.paths_of(path, form)


def _read(checkout: Checkout, path: str) -> str:
    content = checkout.read(path, MAX_SCOPE_BYTES)
    if content is None:
        raise Unreadable("it is missing")
    return exact_json.normal(exact_json.decode(content))
