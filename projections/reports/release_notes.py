"""Release notes: the scopes that landed, by tag and by epic, each with its proof."""

from collections import defaultdict
from collections.abc import Iterator

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.named_tuple import NamedTuple
from xledger.ledger.pull.closing import disarmed
from xledger.ledger.wording import counted
from xledger.projections.reports import proof_text
from xledger.projections.reports.proof import Proof

Epic = tuple[str, str]
"""Its name and its title."""


class Entry(NamedTuple):
    proof: Proof
    tags: list[str]
    """Its own or, if it has none, its epic's. It is listed under the first."""
    epic: Epic | None
    is_epic: bool


class Notes(NamedTuple):
    start: str
    end: str
    start_commit: str
    end_commit: str
    entries: list[Entry]
    """In the order that they landed."""

    @property
    def groups(self) -> list[tuple[str | None, Epic | None, list[Entry]]]:
        """By tag, with the untagged last, and then by epic. An epic's own completion is not an entry."""
        found = defaultdict[tuple[str | None, Epic | None], list[Entry]](list)
        for each in (each for each in self.entries if not each.is_epic):
            found[next(iter(each.tags), "").lower() or None, each.epic].append(each)
        ordered = sorted(found, key=lambda key: (key[0] is None, key[0] or "", key[1] or ()))
        return [(*key, found[key]) for key in ordered]

    def as_json(self) -> Object:
        def epic(named: Epic | None) -> Object | None:
            return {"name": named[0], "title": named[1]} if named else None

        return {
            "from": {"ref": self.start, "commit": self.start_commit},
            "to": {"ref": self.end, "commit": self.end_commit},
            "groups": [
                {"tag": tag, "epic": epic(named), "scopes": [each.proof.scope.name for each in entries]}
                for tag, named, entries in self.groups
            ],
            "scopes": [
                e.proof.as_json() | {"tags": e.tags, "epic": epic(e.epic)} for e in self.entries if not e.is_epic
            ],
            "completed_epics": [each.proof.scope.name for each in self.entries if each.is_epic],
        }

    def as_markdown(self) -> str:
        groups, blocks = self.groups, [f"# Changes from {markdown.quiet(self.start)} to {markdown.quiet(self.end)}"]
        listed = [each.proof for _, _, entries in groups for each in entries]
        proven = sum(not each.doubts for each in listed)
        blocks.append(f"{counted(len(listed), 'scope')} landed, {proven} proven." if listed else "No scope landed.")
        completed, last_tag = {each.proof.scope.name for each in self.entries if each.is_epic}, None
        for tag, epic, entries in groups:
            if tag != last_tag:
                blocks.append(f"## {markdown.quiet((last_tag := tag) or 'Other')}")
            if epic:
                level = "###" if groups[0][0] else "##"
                blocks.append(f"{level} {markdown.quiet(epic[1])}{' (completed)' * (epic[0] in completed)}")
            blocks.append("\n".join(line for each in entries for line in _lines(each.proof)))
        # The notes may be pasted into a pull request.
        return disarmed("\n\n".join(blocks))


def _lines(proof: Proof) -> Iterator[str]:
    landed = proof.landed or {}
    where = ", ".join(filter(None, [(landed.get("commit") or "")[:12], markdown.quiet(landed.get("release") or "")]))
    verdict = proof_text.verdict(proof).removesuffix(f" It is {proof.scope.status}.")
    review = proof.review.latest
    reviewed = " Reviewed." * bool(review and review.outcome == "passed")
    yield f"- **{markdown.quiet(proof.scope.brief.title)}**{f' ({where})' * bool(where)}. {verdict}{reviewed}"
    for item in proof.items:
        lines = " ".join(f"$ {run.ran.line}" for run in item.runs if run.ran.line)
        yield f"  - {item.known}: {markdown.quiet(item.criterion.title)}" + f" ({markdown.quiet(lines)})" * bool(lines)
    yield from (f"  - in doubt: {markdown.quiet(each)}" for each in proof.doubts)
