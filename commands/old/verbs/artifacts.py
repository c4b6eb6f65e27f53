"""xBRIEF documents that are no part of the lifecycle."""

import os

import click

from xledger.commands.cli.options import TEXT, options
from xledger.commands.cli.output import Reply
from xledger.commands.old.call import Call, verb
from xledger.ledger.errors import BadUsage, Refusal
from xledger.ledger.formats import exact_json, markdown, xbrief_schema
from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.formats.paths import place_at
from xledger.ledger.formats.xbrief import MAX_SCOPE_BYTES, Brief, plain_key
from xledger.ledger.scope.creation import new_brief
from xledger.projections.pages.specification import artifact

STYLES = {
    "scope": ("Overview", "Acceptance"),
    "playbook": ("Overview", "Steps", "Pitfalls"),
    "mission": ("Overview", "Outcome", "Evidence"),
    "project": ("Overview", "TechStack", "Architecture"),
}
"""The narratives that each starts with."""


_options = options(
    click.option("--format", "form", type=click.Choice(["json", "md", "both"]), required=True, help="Which files."),
    click.option("--out", required=True, metavar="PATH", help="A file in the project, or the stem of both."),
    click.option("--style", type=click.Choice(list(STYLES)), help="What kind of document it is."),
)


def _paths(call: Call, form: str, out: str) -> dict[str, str]:
    stem = call.checkout.inside(os.path.expandvars(os.path.expanduser(out)))
    if stem is None:
        raise BadUsage("outside-project", f"{out} is outside the project.", "Give --out a path inside it.")
    stem = stem.removesuffix(".json").removesuffix(".md").removesuffix(".xbrief")
    return {each: f"{stem}.xbrief.{each}" for each in ("json", "md") if form in (each, "both")}


@verb("xbrief:create", '--format both --out docs/launch --style mission --title "Launch"', acts=True)
@_options
@click.option("--title", type=TEXT, help="Its title, if not its file's name.")
@click.option("--id", "plan_id", type=TEXT, help="Its plan.id.")
@click.option("--force", is_flag=True, help="Replace files that are there. Their text stays on record.")
def create(
    call: Call, form: str, out: str, style: str | None, title: str | None, plan_id: str | None, force: bool
) -> Reply:
    """Write a new xBRIEF document as JSON, Markdown or both. For a scope in the lifecycle, use scope:create."""
    paths, style = _paths(call, form, out), style or "scope"
    title = title or os.path.basename(next(iter(paths.values()))).rsplit(".", 2)[0]
    plan = {"title": title, "status": "draft", "narratives": dict.fromkeys(STYLES[style], ""), "items": []}
    brief = new_brief("xbrief", ({"id": plan_id} if plan_id else {}) | plan | {"metadata": {"kind": style}})
    for path in paths.values():
        if place_at(path):
            raise Refusal("in-the-lifecycle", f"{path} would be one of the project's briefs.", "xledger scope:create")
        if call.checkout.stat(path) and not force:
            raise Refusal("in-the-way", f"{path} exists.", "To replace it, add --force.")
    with call.briefs(create=True) as briefs:
        for kind, path in paths.items():
            briefs.work.text_files.notice("artifact", path)
            briefs.work.text_files.write("artifact", path, brief.text if kind == "json" else artifact(brief))
    return Reply({"paths": list(paths.values()), "style": style}, f"Wrote {' and '.join(paths.values())}")


@verb("xbrief:verify", "--format both --out docs/launch")
@_options
def verify(call: Call, form: str, out: str, style: str | None) -> Reply:
    """Check such a document: its shape, its style's narratives, and that its two files have one title."""
    paths, faults, brief = _paths(call, form, out), [], None
    for kind, path in paths.items():
        try:
            if (content := call.checkout.read(path, MAX_SCOPE_BYTES)) is None:
                raise Unreadable("it is missing")
            text = exact_json.normal(exact_json.decode(content))
            brief = Brief.parse(text) if kind == "json" else brief
            found = xbrief_schema.faults(brief) if brief and kind == "json" else _page_faults(text, brief)
            headings = [line[3:] for line in text.split("\n") if line.startswith("## ")]
            present = set(map(plain_key, brief.narratives if brief and kind == "json" else headings))
            found += [f"a {style} needs {key}" for key in STYLES.get(style or "", ()) if plain_key(key) not in present]
        except Unreadable as cause:
            found = [str(cause)]
        faults += [f"{path}: {each}" for each in found]
    if faults:
        raise Refusal("invalid", "\n".join(faults), "Correct the files, or make them again with xbrief:create.")
    return Reply({"ok": True, "paths": list(paths.values())}, f"OK: {' and '.join(paths.values())}")


def _page_faults(text: str, brief: Brief | None) -> list[str]:
    title = next((line[2:].strip() for line in text.split("\n") if line.startswith("# ")), None)
    if brief and title not in (brief.title, markdown.inline(brief.title)):
        return ["its title is not that of the JSON"]
    return [] if title else ["it has no title"]
