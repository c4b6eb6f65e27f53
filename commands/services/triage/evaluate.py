"""Judging whether issues are still worth doing. It decides nothing, and writes nothing to the forge."""

import re
from collections.abc import Sequence
from uuid import uuid4

from xledger.commands.adapters import git_file_text, git_scratch, issue_cache, worker_files
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.forge.connect import connected
from xledger.commands.adapters.forge.site import site_of
from xledger.commands.services.delivery_branch import landing_branch, require_commit
from xledger.commands.services.service import service
from xledger.commands.services.triage import fetch, repos
from xledger.commands.services.triage.ingest import scopes_of
from xledger.commands.work.local import snapshots
from xledger.commands.work.open import read
from xledger.commands.work.standing.shelved import hide_elsewhere
from xledger.commands.work.write import preview
from xledger.ledger import plan_sequence
from xledger.ledger.errors import LedgerError
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import Object
from xledger.ledger.formats.issues import Ref
from xledger.ledger.formats.paths import IN_PROGRESS, LAYOUTS
from xledger.ledger.issue_rules import validity

_DECISIONS = (*(f"{top}/decisions/" for top in LAYOUTS), "docs/decisions/")


@service
def evaluate(caller: Caller, issues: Sequence[str], repo: str | None, concurrency: int) -> Object:
    """Returns Directive's manifest, which is also written with a file for each issue. One lookup may fail alone."""
    checkout = caller.checkout
    refs = list(dict.fromkeys(repos.issue_named(checkout, each, repo) for each in issues))
    with read(caller) as project:
        tip = require_commit(project, landing_branch(project), "--project-root")
    run = {"sha12": tip[:12], "invocationId": str(uuid4())}
    with git_scratch.worktree(checkout, tip) as scratch:
        landed = caller._replace(checkout=scratch, warn=lambda warning: None)
        verdicts = [{"issue": each.number, **run, **_verdict(caller, landed, each)} for each in refs]
    folder = f"{worker_files.SCRATCH}/issue-eval/{run['sha12']}/{run['invocationId']}"
    manifest = run | {
        "originSha": tip,
        "sinkDir": checkout.full(folder),
        "concurrency": concurrency,
        "verdicts": verdicts,
    }
    worker_files.prepare(checkout)
    for name, data in [("manifest", manifest), *((f"issue-{each['issue']}", each) for each in verdicts)]:
        worker_files.put(checkout, f"{folder}/{name}.json", exact_json.dumps(data))
    return manifest


def _verdict(caller: Caller, landed: Caller, ref: Ref) -> Object:
    found: Object = dict.fromkeys(("validity", "github", "openPulls", "value", "error")) | {"duplicates": []}
    found["wip"] = _in_hand(caller, ref)
    try:
        issue, found["openPulls"] = _looked_up(caller, ref)
    except LedgerError as error:
        return found | {"error": error.message}
    with issue_cache.opened(caller.checkout) as cache:
        title = issue["title"].strip().casefold()
        twins = [e.ref.number for e in cache.all_in(ref.repo) if e.issue["title"].strip().casefold() == title]
    return found | {
        "validity": _validity(landed, ref, is_open=issue["state"] == "open")._asdict(),
        "github": {key: issue[key] for key in ("number", "state", "title", "url", "labels")},
        "duplicates": [each for each in twins if each != ref.number],
        "value": validity.value_of(issue),
    }


def _looked_up(caller: Caller, ref: Ref) -> tuple[Object, list[Object] | None]:
    """The issue, and the open pull requests that mention it. With no token, those are unknown."""
    if site_of(caller.checkout).token() is None:
        return fetch.issue(caller.checkout, ref), None
    with connected(caller.checkout) as forge:
        pulls = (each for each in forge.open_pulls(ref.home) if _mentions(f"{each.title}\n{each.body}", ref))
        return forge.issue(ref)[0].model_dump(), [{"number": e.number, "title": e.title, "url": e.url} for e in pulls]


def _mentions(text: str, ref: Ref) -> bool:
    return (
        re.search(rf"(?:(?<![\w/])#|{re.escape(ref.repo)}(?:#|/issues/)){ref.number}(?!\w)", text, re.IGNORECASE)
        is not None
    )


@service
def _validity(landed: Caller, ref: Ref, *, is_open: bool) -> validity.Validity:
    naming = git_file_text.files_containing(landed.checkout, [f"#{ref.number}", f"/issues/{ref.number}"])
    texts = {
        each: (landed.checkout.read(each) or b"").decode(errors="replace")
        for each in naming
        if each.startswith(_DECISIONS)
    }
    with preview(landed) as work:
        hide_elsewhere(work.project)
        scopes = list(filter(None, (work.briefs.in_file(each.name) for each in scopes_of(work, ref))))
    return validity.judge(scopes, [path for path, text in texts.items() if _mentions(text, ref)], is_open=is_open)


@service
def _in_hand(caller: Caller, ref: Ref) -> list[Object]:
    with preview(caller) as work:
        found = [(f"{e.folder}-xbrief", e.place.path) for e in scopes_of(work, ref) if e.folder in IN_PROGRESS]
        plan = plan_sequence.active(snapshots.latest(work.project, "sequence"))
    if plan and ref.number in map(plan_sequence.issue_of, plan["entries"][plan["current_index"] :]):
        found.append(("plan-sequence", ".deft/plan-sequence.json"))
    return [{"kind": kind, "path": path, "issue": ref.number} for kind, path in found]
