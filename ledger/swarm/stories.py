"""What a brief must say before a worker can be left alone with it."""

import re
from collections.abc import Iterator

from xledger.ledger.formats.exact_json import Object, object_of, text_of, texts_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.criteria import criteria
from xledger.ledger.scope.state import Scope

_LISTS = ("file_scope", "verify_commands", "expected_outputs")
_WORDS = ("conflict_group", "size", "file_scope_confidence", "model_tier")
_NARRATIVES = ("Description", "ImplementationPlan", "UserStory")
_TOO_BROAD = ("backend", "frontend", "docs", "vbrief", "xbrief")
_WHOLE_SUITES = ("pytest", "npm test", "npm run test", "cargo test", "go test ./...", "task check")
_USER_STORY = r"(?is)\bas an? .*\bi want\b.*\bso that\b"
_PLACEHOLDER = r"(?i)\b(?:tbd|todo|placeholder|to be (?:defined|determined))\b"


def id_of(scope: Scope) -> str:
    return text_of(scope.brief.plan.get("id")) or scope.name


def settings(brief: Brief) -> Object:
    return object_of(brief.metadata.get("swarm"))


def kind_of(scope: Scope, *, has_children: bool) -> str:
    """`story`, `epic` or `phase`."""
    brief = scope.brief
    if (stated := brief.metadata.get("kind")) in ("story", "epic", "phase"):
        return str(stated)
    if has_children:
        return "epic"
    is_named_so = any(each.lower().startswith("ip-") for each in (id_of(scope), brief.title)) or "-ip-" in scope.name
    return "phase" if is_named_so or ("Acceptance" in brief.narratives and not brief.items()) else "story"


def is_in_directives_form(scope: Scope) -> bool:
    """`scope:create` has no place for Directive's planning fields, so its briefs are not asked for them."""
    return not (scope.creation and scope.creation.event) or "kind" in scope.brief.metadata


def missing_fields(scope: Scope) -> list[str]:
    brief, swarm, plan = scope.brief, settings(scope.brief), scope.brief.plan
    if not is_in_directives_form(scope):
        has_check = any(each.check for each in criteria(brief))
        present = {"a file scope": brief.fence[0], "a criterion": brief.items()}
        present_too = {"a check or an acceptance command": has_check or brief.acceptance_commands}
        return [name for name, value in (*present.items(), *present_too.items()) if not value]
    stated: dict[str, object] = {
        "plan.metadata.kind=story": brief.metadata.get("kind") == "story",
        "plan.id": text_of(plan.get("id")).strip(),
        "plan.title": brief.title.strip(),
        **{f"plan.narratives.{key}": brief.narratives.get(key, "").strip() for key in _NARRATIVES},
        "plan.items[].narrative.Acceptance": _acceptance_texts(brief),
        "Traces or missing_traces_justification": _is_traceable(brief),
        **{f"plan.metadata.swarm.{key}": texts_of(swarm.get(key)) for key in _LISTS},
        "plan.metadata.swarm.depends_on": isinstance(swarm.get("depends_on"), list),
        **{f"plan.metadata.swarm.{key}": text_of(swarm.get(key)).strip() for key in _WORDS},
        "plan.metadata.swarm.readiness=ready": swarm.get("readiness") == "ready",
        "plan.metadata.swarm.parallel_safe=true": swarm.get("parallel_safe") is True,
    }
    return [name for name, value in stated.items() if not value]


def blockers(scope: Scope) -> Iterator[str]:
    brief, swarm = scope.brief, settings(scope.brief)
    if scope.folder in ("completed", "cancelled") or scope.status == "blocked":
        yield f"it is {scope.status}"
    if any("subItems" in each for each in (brief.plan, *(item.fields for item in brief.items()))):
        yield "it uses subItems, where a story has items"
    if swarm.get("size") == "large" and swarm.get("parallel_safe") is True:
        yield "a large story is not safe to run in parallel"
    if swarm.get("file_scope_confidence") == "low":
        yield "its file_scope_confidence is low"
    if is_in_directives_form(scope):
        yield from (f"its file scope {each} is too broad" for each in brief.fence[0] if each.strip("/") in _TOO_BROAD)
        if len(commands := texts_of(swarm.get("verify_commands"))) == 1 and commands[0].strip() in _WHOLE_SUITES:
            yield f"its only verify command, {commands[0].strip()}, says nothing about this story"


def remarks(scope: Scope) -> Iterator[str]:
    """On its prose. These rules know only English, so they never block."""
    if not is_in_directives_form(scope):
        return
    brief, texts = scope.brief, _acceptance_texts(scope.brief)
    if (story := brief.narratives.get("UserStory")) and not re.search(_USER_STORY, story[:2000]):
        yield "its UserStory is not of the form: as a ..., I want ..., so that ..."
    for key in ("Description", "ImplementationPlan"):
        text = brief.narratives.get(key, "")
        if text and (len(text.split()) < 20 or len(re.findall(r"[.!?](?:\s|$)|\n\s*\S", text.strip())) < 2):
            yield f"its {key} has under 20 words, or under two sentences"
    excuse = settings(brief).get("acceptance_criteria_justification") or brief.narratives.get("AcceptanceJustification")
    if texts and not 2 <= len(texts) <= 5 and not excuse:
        yield f"it has {len(texts)} acceptance texts, where 2 to 5 are usual"
    if any(len(each.split()) < 8 or re.search(_PLACEHOLDER, each) for each in texts):
        yield "an acceptance text has under 8 words, or holds a placeholder"


def _acceptance_texts(brief: Brief) -> list[str]:
    return [text for each in brief.items() if (text := each.narrative.get("Acceptance", "").strip())]


def _is_traceable(brief: Brief) -> bool:
    traces = (each.get("Traces", "") for each in (brief.narratives, *(item.narrative for item in brief.items())))
    has_section = any(text_of(each.get("type")).endswith("spec-section") for each in brief.references)
    return any(map(str.strip, traces)) or has_section or bool(settings(brief).get("missing_traces_justification"))
