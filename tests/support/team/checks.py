"""What must hold in every history. Each function yields the name of a check and what is wrong."""

import json

from tests.support.team.memory import DEFINITION, MARKER

CHECKS = {
    "lost-edit": "an edit is gone, or a deletion is undone, and nobody chose that",
    "backwards": "work moved back or vanished, and nobody reopened, requeued, resolved or removed it",
    "finding": "the audit, the CI guard or a validator faults an honest team",
    "missed": "a completion stands beside an unmet criterion, and no gate says so",
    "merge-authored": "a merge recorded an event",
    "mixed-file": "an event file holds several streams or commands",
    "other-story": "a change holds a scope that was not acted on in it, or work that a verb must not bring",
    "part-story": "a change holds a completion without the review that allowed it",
    "disagreement": "a fresh clone, a working clone and the files do not give the same answer",
    "crash": "a verb crashed, or called honest use bad usage",
    "stuck": "the manual's steps do not lead on",
}
_STAMPS = ("updated", "lifecycleWrite", "completedAt", "x-directive/evidence")
_PROGRESS = {"proposed": 0, "pending": 1, "active": 2, "completed": 3, "cancelled": 3}


def nothing_lost(memory, markers, after):
    """These markers were in the briefs that `after` was made from."""
    present = after.markers
    recorded = present.union(*(event.markers for event in memory.events(after.files)))
    removed = memory.scopes_of(after.files, "scope:remove")

    def is_overwritten(marker):
        later = (each for each, edit in memory.edits.items() if edit.replaces == marker)
        return any(each in recorded or each in memory.given_up or is_overwritten(each) for each in later)

    for marker in sorted(markers - present - memory.given_up):
        scope = memory.scope(memory.edits[marker].scope)
        if scope not in removed and not is_overwritten(marker):
            yield "lost-edit", f"{marker} is gone from {scope}"
    for marker in sorted(present):
        deleted = memory.edits[marker].replaces
        if deleted in present and deleted not in memory.may_return:
            yield "lost-edit", f"{deleted} is back, though the edit {marker} deleted it"
        if len(holders := [brief.path for brief in after.briefs if marker in brief.markers]) > 1:
            yield "backwards", f"one scope has become several: {marker} is in {holders}"


def only_forwards(memory, before, after):
    excused = memory.scopes_of(after.files - before.files, "scope:reopen", "scope:requeue", "ledger:resolve")
    removed, now = memory.scopes_of(after.files, "scope:remove"), memory.by_scope(after)
    for scope, briefs in memory.by_scope(before).items():
        was, is_now = ([brief.folder for brief in each] for each in (briefs, now[scope]))
        if len(is_now) < len(was):
            if scope not in removed:
                yield "backwards", f"{scope} has vanished from {was}"
        elif max(map(_PROGRESS.get, is_now)) < max(map(_PROGRESS.get, was)) and scope not in excused:
            yield "backwards", f"{scope} went from {was} to {is_now}"


def follows(memory, before, after):
    yield from nothing_lost(memory, before.markers, after)
    yield from only_forwards(memory, before, after)


def authored_nothing(memory, new_files):
    """The one exception: work that a merge brings under a scope's former name is restated under its present one."""
    events = memory.events(new_files)
    restated = {memory.scope(event.stream) for event in events if event.type == "scope.renamed"}
    for event in events:
        if not (memory.scope(event.stream) in restated or (restated and _is_link(event))):
            yield "merge-authored", f"{event.verb} recorded {event.type} on {event.stream}"


def _is_link(event):
    return "link" in event.type or "linked scope" in (event.data.get("reason") or "")


def one_stream_each(memory, files):
    for name in sorted(files):
        if len({(event.stream, event.command) for event in memory.files[name]}) > 1:
            yield "mixed-file", f"{name} holds {sorted({event.stream for event in memory.files[name]})}"


def may_bring(memory, desk, files, held_by_others):
    """These files have come into a checkout by a verb that did not record them, and have not landed."""
    built_on = _under_live_work(memory.events(files))
    for name in sorted(files):
        for event in memory.files[name]:
            what = f"{event.type} on {event.stream}, from {event.desk.name}"
            if event.desk.clone != desk.clone:
                yield "other-story", f"it brought {what}, which this clone has only looked at"
            elif event.desk.is_deleted and event.id not in built_on and name not in held_by_others():
                yield "other-story", f"it brought {what}, which is deleted"
            elif event.desk is not desk and event.type in ("scope.completed", "scope.cancelled"):
                yield "other-story", f"it brought the unlanded ending {what}"


def _under_live_work(events):
    """An event cannot travel without those that it builds on, even if their branch has gone since."""
    parents, found = {each.id: each.parents for each in events}, set()
    waiting = [each.id for each in events if not each.desk.is_deleted]
    while waiting:
        found.add(last := waiting.pop())
        waiting += set(parents.get(last, ())) - found
    return found


def own_story(memory, base, tip, scopes):
    """`tip` differs from its merge base only in these scopes, and in links to them."""
    for name in sorted(base.files - tip.files):
        yield "other-story", f"it deletes the event file {name}"
    events = memory.events(tip.files - base.files)
    # A link that was updated under a former name is restated. The briefs below show that it is no more than that.
    restated = {(each.command, memory.scope(each.stream)) for each in events if each.data.get("is_repeat")}
    for event in events:
        is_own_link = _is_link(event) and (event.scope is None or memory.scope(event.scope) in scopes)
        scope = memory.scope(event.stream)
        if scope not in scopes and not is_own_link and (event.command, scope) not in restated:
            yield "other-story", f"it holds {event.type} on {event.stream}, and acted on {sorted(scopes)}"
    names = memory.names(scopes)
    # A resolution in the middle of a rebase points links at one folder, while a later commit moves their target on.
    # And if one side has renamed a scope while another moved it, the next merge may show another of its old paths.
    resolved = memory.scopes_of(base.files, "ledger:resolve", "scope:rename")
    linked = names | memory.names({scope for _, scope in restated} | resolved)
    before, after = (
        {brief.path: brief.data for brief in each.briefs if brief.name not in names} | {DEFINITION: each.definition}
        for each in (base, tip)
    )
    for path in sorted({*before, *after}):
        if _without_links(before.get(path), linked) != _without_links(after.get(path), linked):
            yield "other-story", f"it changes more than links in {path}, and acted on {sorted(scopes)}"


def _without_links(value, names):
    """Also without what any new event can change where a brief is a merge: the order of the sides' new items, and
    which side's stamp shows if both recorded the same fact.
    """

    def is_link(each):
        return any(f'{name}"' in json.dumps(each) or f"{name}." in json.dumps(each) for name in names)

    if isinstance(value, list):
        return sorted(json.dumps(each, sort_keys=True) for each in value if not is_link(each))
    if isinstance(value, dict):
        pairs = ((key, _without_links(each, names)) for key, each in value.items() if key not in _STAMPS)
        return {key: each for key, each in pairs if each not in ([], {}) and not is_link(each)}
    return value


def reviews_travel(memory, base, tip):
    events = memory.events(tip.files)
    passed = {memory.scope(each.stream) for each in events if each.data.get("outcome") == "passed"}
    for event in memory.events(tip.files - base.files):
        if event.type == "scope.completed" and memory.scope(event.stream) not in passed:
            yield "part-story", f"it completes {event.stream}, and holds no passing review"


def no_finding(memory, results):
    for verb, result in results.items():
        if result.code:
            answer = result.json
            said = answer.get("findings") or answer.get("checks") or answer
            if not (answer.get("findings") and all(_is_true(memory, each) for each in said)):
                yield "finding", f"{verb} fails: {json.dumps(said)[:600]}"


def _is_true(memory, finding):
    """To requeue another's work is a steal, and a revert that takes a criterion from accepted work does weaken it."""
    if finding["kind"] == "mid-work-steal":
        return finding["message"].startswith("requeued")
    named = set(MARKER.findall(finding["message"]))
    return finding["kind"] in ("criteria-weakened", "ticked-by-hand") and named and named <= memory.reverted


def some_finding(results, brief):
    if not any(result.code for result in results.values()):
        yield "missed", f"{brief.name} is completed with item {brief.unmet} unmet, and {', '.join(results)} pass"


def lists_the_files(rows, main, *, with_landed):
    listed = sorted((row["path"], row["status"], row["title"]) for row in rows)
    files = sorted((brief.path, brief.plan["status"], brief.plan["title"]) for brief in main.briefs)
    if listed != files:
        yield "disagreement", f"only the list or only the files have {sorted(set(listed) ^ set(files))}"
    for row in rows if with_landed else ():
        if row.get("place", "no key") is not None or (row["folder"] == "completed" and not row.get("landed")):
            yield "disagreement", f"this is on main, and its place or its landing says otherwise: {row}"


def same_rows(fresh, here):
    if fresh != here:
        only_fresh, only_here = ([row for row in a if row not in b] for a, b in ((fresh, here), (here, fresh)))
        yield "disagreement", f"a fresh clone lists {only_fresh}, and --here lists {only_here}"


def standings(memory, log, files):
    held, known = ({each.id for each in memory.events(some)} for some in (files, memory.files))
    for event in log:
        key = event["id"]
        if key in known and (event.get("standing") == "here") != (key in held):
            has = "holds" if key in held else "lacks"
            what = f"{event['type']} on {event['stream']}"
            yield "disagreement", f"the checkout {has} {what}, whose standing is {event.get('standing')}"
