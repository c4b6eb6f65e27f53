"""A proof for people: on one screen, or as Markdown for a pull request."""

from collections.abc import Callable, Iterator

from xledger.ledger.formats import markdown
from xledger.ledger.formats.exact_json import text_of
from xledger.ledger.lease.owners import labelled
from xledger.ledger.proof.basis import Known
from xledger.ledger.proof.builders import party_of
from xledger.ledger.review.events import Run
from xledger.ledger.store.event import Event
from xledger.ledger.times import timestamp
from xledger.ledger.wording import counted, one_line
from xledger.projections.reports.proof import Item, Proof

When = Callable[[str], str]
"""Words a stored instant."""

_WIDTH = len("Acceptance")


def as_text(proof: Proof, when: When = timestamp) -> str:
    lines = [f"{proof.scope.brief.title} ({proof.scope.name})", verdict(proof)]
    lines = [*map(one_line, lines), *(f"  - {one_line(each)}" for each in proof.doubts), ""]
    for item in proof.items:
        lines.append(f"  {item.known:<9} {one_line(f'{item.criterion.label}: {item.criterion.title}')}")
        lines += (f"  {'':<9}   {one_line(each)}" for each in _how(item, when))
    facts = (f"{name:<{_WIDTH}}  {one_line(value)}" for name, value in _facts(proof, when))
    return "\n".join([*lines, *[""] * bool(proof.items), *facts])


def as_markdown(proof: Proof) -> str:
    """It is for a pull request, which people read in any time zone, so its times are in UTC."""
    when = timestamp
    rows = [
        [_cell(f"{e.criterion.label}: {e.criterion.title}"), e.known, "<br>".join(map(_cell, _how(e, when)))]
        for e in proof.items
    ]
    blocks = [
        f"### Proof: {markdown.quiet(proof.scope.brief.title)}",
        f"**{verdict(proof)}**",
        "\n".join(f"- {markdown.quiet(each)}" for each in proof.doubts),
        markdown.table(["Criterion", "Known", "How"], rows) if rows else "",
        "\n".join(f"- **{name}:** {markdown.quiet(value)}" for name, value in _facts(proof, when)),
    ]
    return "\n\n".join(filter(None, blocks))


def _cell(text: str) -> str:
    return markdown.quiet(text).replace("|", "\\|")


def verdict(proof: Proof) -> str:
    if proof.doubts:
        return f"Not proven. It is {proof.scope.status}."
    counts = {word: sum(each.known == word for each in proof.items) for word in (Known.WAIVED, Known.STATED)}
    but = " and ".join(f"{counted(count, 'item')} {word}" for word, count in counts.items() if count)
    proven = "Proven as it was tested, which is not exactly what landed" if proof.as_tested is False else "Proven"
    return f"{proven}{f', apart from {but}' if but else ''}. It is {proof.scope.status}."


def _how(item: Item, when: When) -> Iterator[str]:
    record = item.record
    if item.runs:
        yield from (line for run in item.runs for line in _of_run(run, when))
    elif record:
        said = (text_of(record.get(key)) for key in ("kind", "pointer", "disposition", "reason"))
        yield f"{': '.join(filter(None, said))}, by {labelled(item.by) or 'nobody'}"
    elif item.criterion.check:
        yield f"planned: {item.criterion.check}"
    if item.given_up:
        yield f"given up, since {item.given_up.ran.failure}: {item.given_up.ran.line}"


def _of_run(run: Run, when: When) -> Iterator[str]:
    ran = run.ran
    result = "passed" if ran.passed else ran.failure
    yield f"$ {ran.line or '(redacted)'}" + (f" (in {ran.folder})" if ran.folder else "")
    tested = f"work {ran.diff[:12]}" if ran.diff else "unchanged code"
    yield f"{result} in {ran.duration_seconds:.1f} s, on {tested}, {_act(run.event, when)}"
    yield from (f"test {name}: {outcome}" for name, outcome in ran.tests)
    if ran.before and ran.passed:
        yield f"failed before this work, at {ran.before[0][:12]}"


def _facts(proof: Proof, when: When) -> Iterator[tuple[str, str]]:
    shown = {run.event.id for item in proof.items for run in item.runs}
    yield from (("Acceptance", ": ".join(_of_run(run, when))) for run in proof.acceptance if run.event.id not in shown)
    yield "Built", f"by {', '.join(dict.fromkeys(map(str, proof.built_by)))}" if proof.built_by else "not on record"
    latest, reviewed = proof.review.latest, proof.review.reviewed
    yield "Review", f"{latest.outcome}, {_act(reviewed, when)}" if latest and reviewed else "none"
    if proof.completion:
        yield "Completed", _act(proof.completion, when)
    yield "Policy", ", ".join(proof.gates) if proof.policy == "custom" else proof.policy
    if proof.delivery:
        yield "Stated", ", ".join(f"{key.replace('_', ' ')} {value}" for key, value in proof.delivery.items())
    yield "Landed", _landed(proof, when)
    yield from (("Finding", f"{each.kind}, {each.status} ({each.id})") for each in proof.findings)


def _landed(proof: Proof, when: When) -> str:
    if not (landed := proof.landed):
        return "not yet"
    commit = (
        f"in {landed['commit'][:12]} at {when(landed['at'] or '')}"
        if landed["commit"]
        else "before this shallow clone begins"
    )
    return f"{commit}, released in {landed['release']}" if landed["release"] else f"{commit}, not released"


def _act(event: Event, when: When) -> str:
    return f"by {party_of(event)} at {when(event.at)}"
