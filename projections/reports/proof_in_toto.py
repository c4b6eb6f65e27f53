"""A proof as an in-toto Statement, version 1, with the test-result predicate. It is not signed."""

from hashlib import sha256

from xledger.ledger.formats.exact_json import Object
from xledger.ledger.proof.basis import Known
from xledger.projections.reports.proof import STALE, Item, Proof

_WARNED = (Known.STATED, Known.TYPED, Known.WAIVED, Known.TYPED_WAIVER, STALE)


def statement(proof: Proof) -> Object:
    items = [each for each in proof.items if each.known != Known.CANCELLED]
    passed = [name for each in items if each.known == Known.OBSERVED for name in _tests(each)]
    warned = [_name(each) for each in items if each.known in _WARNED]
    failed = [_name(each) for each in items if each.known not in (Known.OBSERVED, *_WARNED)]
    for run in proof.acceptance:
        (passed if run.ran.passed else failed).append(f"acceptance: {run.ran.line}")
    brief = {"name": proof.scope.place.path, "digest": {"sha256": sha256(proof.scope.brief.text.encode()).hexdigest()}}
    return {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": _subjects(proof) or [brief],
        "predicateType": "https://in-toto.io/attestation/test-result/v0.1",
        "predicate": {
            "result": "FAILED" if failed else "WARNED" if warned or proof.doubts else "PASSED",
            "configuration": [brief],
            "passedTests": passed,
            "warnedTests": warned,
            "failedTests": failed,
        },
    }


def _subjects(proof: Proof) -> list[Object]:
    """The commit that it landed in, if that is what was tested. Otherwise each digest of the work that was."""
    if proof.landed and proof.as_tested:
        return [{"name": proof.scope.name, "digest": {"gitCommit": proof.landed["commit"]}}]
    digests = dict.fromkeys(each.diff for each in proof.tested if each.diff)
    return [{"name": proof.scope.name, "digest": {"xledgerWork": each}} for each in digests]


def _tests(item: Item) -> list[str]:
    return [f"{_name(item)}: {name}" for run in item.runs for name, _ in run.ran.tests] or [_name(item)]


def _name(item: Item) -> str:
    return f"item {item.criterion.label} ({item.criterion.title})"
