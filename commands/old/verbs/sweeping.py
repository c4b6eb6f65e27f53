"""The sweep, which archives finished roadmaps."""

import os
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

import click

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.cli.options import dry_run_option
from xledger.commands.cli.output import Reply, json_line
from xledger.commands.old.call import Call, verb
from xledger.commands.services import delivery_branch, render
from xledger.commands.services.roadmaps import load
from xledger.commands.services.roadmaps.load import Loaded
from xledger.commands.work.policy import roadmap_folder
from xledger.commands.work.tracked.briefs import Briefs
from xledger.ledger import text_file as text_files
from xledger.ledger.errors import Refusal
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Unreadable, text_of
from xledger.ledger.formats.paths import place_at
from xledger.ledger.roadmap import archive as sweep
from xledger.ledger.roadmap import outcomes
from xledger.ledger.roadmap.audit import RoadmapAudit
from xledger.ledger.roadmap.events import Archived
from xledger.ledger.roadmap.folders import is_roadmap
from xledger.ledger.scope.edits import edit
from xledger.projections.pages.catalog import dashboard_of, pages


@verb("roadmap:archive", "--all", acts=True)
@click.option("--all", "everything", is_flag=True, help="Also those that this branch has not touched.")
@click.option("--only", metavar="ROADMAP", help="Only this one.")
@click.option("--no-carry", is_flag=True, help="Hold back a roadmap that has deferred steps, and make no follow-up.")
@click.option("--owner-decision", type=click.Choice(["later"]), help="The owner's answer: park what waits on them.")
@dry_run_option
def archive(
    call: Call, everything: bool, only: str | None, no_carry: bool, owner_decision: str | None, dry_run: bool
) -> Reply:
    """Archive the roadmaps that have no open step, carrying what they deferred to a follow-up.

    Exits 1 if one is held back. If a blocker waits on a person, it prints an OWNER-DECISION line and writes nothing.
    """
    try:
        with call.scopes(dry_run=dry_run) as briefs:
            folder, known = roadmap_folder(briefs.work.project), load.everything(briefs.work)
            texts, done, held = dict(each.text_file for each in known), [], []
            for each in _due(briefs, known, only, everything=everything):
                try:
                    outcomes.require_regular(RoadmapAudit(each.stream))
                    plan = sweep.plan(
                        folder, each.text_file, texts, briefs.work.now, carry=not no_carry, park=bool(owner_decision)
                    )
                except Refusal as refusal:
                    if only or isinstance(refusal, sweep.OwnerDecision):
                        raise
                    held.append({"path": each.text_file.path, "error": refusal.as_json()})
                    call.warnings.append(f"Held back {each.text_file.path}. {refusal.message}\nFix: {refusal.fix}")
                else:
                    del texts[each.text_file.path]
                    texts |= dict(filter(None, plan))
                    call.warnings += load.uncounted(each.text_file.path, [line + 1 for line in each.roadmap.strays])
                    done.append((each, plan))
            _apply(briefs, folder, done)
    except sweep.OwnerDecision as asked:
        text = f"{asked.message}\n{asked.fix}\nOWNER-DECISION {json_line(asked.details)}"
        return Reply({"error": asked.as_json()}, text, 1)
    moved = [
        {"from": each.text_file.path, "to": plan.archived.path, "carried_to": plan.follow_up and plan.follow_up.path}
        for each, plan in done
    ]
    lines = [
        f"{'Would archive' if dry_run else 'Archived'} {each['to']}"
        + f", carrying its deferred steps to {each['carried_to']}" * bool(each["carried_to"])
        for each in moved
    ]
    return Reply(
        {"archived": moved, "held": held, "dry_run": dry_run},
        "\n".join(lines) or "Nothing was archived.",
        int(bool(held)),
    )


def _due(briefs: Briefs, known: list[Loaded], only: str | None, *, everything: bool) -> list[Loaded]:
    project = briefs.work.project
    if only:
        return [each for each in [load.load(briefs.work, only)] if each.shelf not in ("archive", "skipped")]
    touched = None if everything else delivery_branch.touched(project, None, [roadmap_folder(project)])
    active = (each for each in known if each.shelf == "active" and (touched is None or each.text_file.path in touched))
    return [
        each for each in active if is_roadmap(each.text_file.path, each.roadmap) and sweep.is_finished(each.roadmap)
    ]


def _apply(briefs: Briefs, folder: str, done: list[tuple[Loaded, sweep.Plan]]) -> None:
    if not done:
        return
    for each, (archived, follow_up) in done:
        briefs.work.text_files.apply(each.stream.name, [Archived(*archived)])
        if follow_up:
            briefs.work.text_files.write("roadmap", *follow_up, f"carried from {each.text_file.path}")
    _relink(briefs, folder, {each.text_file.path: plan.archived.path for each, plan in done})
    render.generate(briefs.work, dashboard_of(folder))


def _relink(briefs: Briefs, folder: str, moves: dict[str, str]) -> None:
    """What the ledger keeps is changed by an event. In a brief only references change, so no evidence goes stale."""
    work, kept = briefs.work, {*moves, *pages(folder)}
    for name in briefs.work.text_files.names():
        if text_file := briefs.work.text_files.record_edits(name):
            kept.add(text_file.path)
            if sweep.relinked(*text_file, moves) != text_file.text and (text_file := briefs.work.text_files.load(name)):
                briefs.work.text_files.write(
                    name.partition("/")[0], text_file.path, sweep.relinked(*text_file, moves), "links", name=name
                )
    for path in (each for each in _mentioning(work.checkout, moves) if each not in kept):
        if place := place_at(path):
            _relink_brief(briefs, place.stream, moves)
            continue
        with suppress(Unreadable):
            content = work.checkout.read(path, text_files.MAX_BYTES) or b""
            if (text := sweep.relinked(path, exact_json.decode(content), moves)).encode() != content:
                work.write(path, text.encode(), content)


def _relink_brief(briefs: Briefs, name: str, moves: dict[str, str]) -> None:
    brief = (scope := briefs.load(name)).brief.draft()
    for reference in (each for each in brief.references if text_of(each.get("uri"))):
        reference["uri"] = sweep.relinked("", reference["uri"], moves)
    briefs.apply(name, [edit(scope.place, scope.status, brief, "links")] * (brief.data != scope.brief.data))


def _mentioning(checkout: Checkout, moves: dict[str, str]) -> Iterator[str]:
    """The project's own files that could name one of these."""
    if checkout.repository:
        names = (
            word for path in moves for name in [path.rpartition("/")[2]] for word in ("-e", name, "-e", quote(name))
        )
        found = os.fsdecode(git.ask(checkout, "grep", "-lzIF", "--untracked", *names) or b"").split("\0")[:-1]
        return (path for path in found if not path.startswith((".xledger/", ".deft")))
    return (path.removeprefix("./") for path in checkout.walk(".") if "node_modules" not in path)
