"""The changes to a brief that follow from what happened to a scope that it links to."""

import json
from collections.abc import Sequence

from xledger.ledger.formats import exact_json
from xledger.ledger.formats.exact_json import normal, object_of, text_of
from xledger.ledger.formats.paths import split_name, stem_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.edits import edit
from xledger.ledger.scope.events import LINK_UPDATE, Edited, Relinked
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Payload


def follow(scope: Scope, moved: Scope) -> list[Payload]:
    """Point the scope's links at where `moved` now is. Only the lines that hold them change."""
    brief, changes = scope.brief.draft(), dict[str, str]()
    for link in brief.links():
        old = link.holder[link.key]
        if link.target in (moved.name, *moved.former_names) and old.removeprefix("file://") != moved.place.link:
            changes[old] = link.holder[link.key] = "file://" * old.startswith("file://") + moved.place.link
    for names in _dependency_lists(brief):
        for index, old in enumerate(map(text_of, names)):
            if stem_of(old) in moved.former_names:
                changes[old] = names[index] = moved.place.link if split_name(old) else moved.name
    if not changes:
        return []
    is_only_a_move = all(stem_of(old) == moved.name for old in changes)
    if is_only_a_move and normal(scope.brief.text) == exact_json.dumps(scope.brief.data):
        return [Relinked(moved.place.link)]
    # `Relinked` lays the whole brief out afresh, so for any other layout the new text is given.
    payload = edit(scope.place, scope.status, brief, LINK_UPDATE)
    patched = _patched(scope.brief.text, changes)
    return [payload.but(text=patched) if Brief(patched).data == brief.data else payload]


def follow_parted(scope: Scope, parted: Scope, keeper: Scope, copies: Sequence[str]) -> list[Payload]:
    """Update the scope's links, now that `parted` has lost its name to `keeper`. `copies` are its earlier new names.

    A parent of both lists both. Work that has not started, and may have meant either, waits for both.
    """
    names = [*copies, keeper.name] if _means_only(scope, parted, keeper) else copies
    followed = follow(scope, parted._replace(names=(*names, parted.name)))
    brief = (Brief(followed[0].text) if followed and isinstance(followed[0], Edited) else scope.brief).draft()
    children = {link.target: link for link in brief.links() if link.kind == "child"}
    is_parent = any(link.kind == "parent" and link.target == scope.name for link in parted.brief.links())
    if is_parent and parted.name not in children and (listed := children.get(keeper.name)):
        brief.plan["references"].append(listed.holder | {listed.key: parted.place.link})
    for dependencies in _dependency_lists(brief) if scope.folder in ("proposed", "pending") else ():
        stems = {stem_of(text_of(each)) for each in dependencies}
        if keeper.name in stems and parted.name not in stems:
            dependencies.append(parted.name)
    return [] if brief.data == scope.brief.data else [edit(scope.place, scope.status, brief, LINK_UPDATE)]


def _means_only(scope: Scope, parted: Scope, keeper: Scope) -> bool:
    """Whether only `parted` links back to the scope or, if the scope has started, can have met its dependency."""
    links_back = [any(link.target == scope.name for link in each.brief.links()) for each in (parted, keeper)]
    if any(links_back):
        return not links_back[1]
    return scope.folder in ("active", "completed") and parted.status == "completed" != keeper.status


def depended_on(scope: Scope) -> set[str]:
    return set(map(stem_of, scope.brief.dependencies))


def drop(scope: Scope, removed: Scope) -> list[Payload]:
    """Take out the scope's links to a parent or a child that has been removed."""
    brief = scope.brief.draft()
    for link in brief.links():
        if link.target in (removed.name, *removed.former_names):
            if link.kind == "child":
                brief.plan["references"].remove(link.holder)
            else:
                del link.holder[link.key]
    changed = brief.data != scope.brief.data
    return [edit(scope.place, scope.status, brief, LINK_UPDATE)] if changed else []


def _dependency_lists(brief: Brief) -> list[list[object]]:
    found = brief.metadata.get("dependencies"), object_of(brief.metadata.get("swarm")).get("depends_on")
    return [each for each in found if isinstance(each, list)]


def _patched(text: str, changes: dict[str, str]) -> str:
    for old, new in changes.items():
        text = text.replace(json.dumps(old, ensure_ascii=False), json.dumps(new, ensure_ascii=False))
    return text
