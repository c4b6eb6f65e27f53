"""Artifacts: xBRIEF documents that are no part of the lifecycle. One has a JSON file, a Markdown file or both."""

from collections.abc import Iterable

from xledger.ledger.formats import markdown
from xledger.ledger.formats.xbrief import Brief, plain_key

STYLES = {
    "scope": ("Overview", "Acceptance"),
    "playbook": ("Overview", "Steps", "Pitfalls"),
    "mission": ("Overview", "Outcome", "Evidence"),
    "project": ("Overview", "TechStack", "Architecture"),
}
"""The narratives that an artifact of each style must have."""


def paths_of(path: str, form: str) -> dict[str, str]:
    """The path of the `json` file, the `md` file or `both`. `path` may have the ending of either, or none."""
    stem = path.removesuffix(".json").removesuffix(".md").removesuffix(".xbrief")
    return {ending: f"{stem}.xbrief.{ending}" for ending in ("json", "md") if form in (ending, "both")}


def blank_plan(title: str, style: str, plan_id: str | None) -> dict[str, object]:
    narratives = dict.fromkeys(STYLES[style], "")
    plan = {"title": title, "status": "draft", "narratives": narratives, "items": [], "metadata": {"kind": style}}
    return {"id": plan_id, **plan} if plan_id else dict(plan)


def narrative_faults(names: Iterable[str], style: str | None) -> list[str]:
    """A fault for each narrative that the style needs and that is not among these."""
    present = set(map(plain_key, names))
    return [f"a {style} needs {name}" for name in STYLES.get(style or "", ()) if plain_key(name) not in present]


def markdown_faults(text: str, style: str | None, brief: Brief | None) -> list[str]:
    """What is wrong with the Markdown file. Given the `brief` from the JSON file, the two titles must agree."""
    lines = text.split("\n")
    title = next((line[2:].strip() for line in lines if line.startswith("# ")), None)
    faults = []
    if brief and title not in (brief.title, markdown.inline(brief.title)):
        faults.append("its title is not that of the JSON")
    elif not title:
        faults.append("it has no title")
    return faults + narrative_faults((line[3:] for line in lines if line.startswith("## ")), style)
