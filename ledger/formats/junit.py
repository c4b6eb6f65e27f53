"""Reading JUnit reports, and finding a named test in them."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from junitparser import JUnitXml, JUnitXmlError, TestCase

from xledger.ledger.formats.exact_json import Unreadable
from xledger.ledger.named_tuple import NamedTuple

LIMIT = 64 << 20
PASSED, FAILED, SKIPPED, ABSENT = "passed", "failed", "skipped", "absent"

_MAX_PARTS = 2_000_000
_SEPARATORS = re.compile(r"\.py(?=::|$)|::|[#/\\.]|\s>\s")
_PARAMETERS = re.compile(r"(?s)(?<=\w)[\[(].*[\])]$")


class Case(NamedTuple):
    group: str
    """The class, module or file."""
    name: str
    result: str


def cases(content: bytes) -> list[Case]:
    if len(content) > LIMIT:
        raise Unreadable(f"it is over the limit of {LIMIT >> 20} MiB")
    if content.count(b"<") + content.count(b'="') + content.count(b"='") > _MAX_PARTS:
        raise Unreadable(f"it is over the limit of {_MAX_PARTS:,} tags and attributes")
    try:
        return list(_cases(JUnitXml.fromstring(content)))
    except (SyntaxError, ValueError, LookupError, RecursionError, JUnitXmlError) as error:
        raise Unreadable(f"it is not a JUnit report ({error})") from None


def result_of(test: str, reported: Sequence[Case]) -> str:
    """The worst result among the cases that the name fits.

    Runners write one test in different ways, such as `tests/test_a.py::test_b` and `tests.test_a.test_b`, so names are
    compared part by part, from the end. A name also fits every parameter of its test, and every test of its class.
    """
    wanted = _parts(test)
    results = {each.result for each in reported if wanted and any(n[-len(wanted) :] == wanted for n in _names(each))}
    return next((result for result in (FAILED, SKIPPED, PASSED) if result in results), ABSENT)


def _cases(report: JUnitXml) -> Iterator[Case]:
    # Node's own runner puts a test that is in no suite directly under the root.
    for case in chain(report.iterchildren(TestCase), *report):  # type: ignore[no-untyped-call]
        result = SKIPPED if case.is_skipped else PASSED if case.is_passed else FAILED
        yield Case(case.classname or "", case.name or "", result)


def _names(case: Case) -> list[list[str]]:
    group = _parts(case.group)
    return [group + _parts(case.name), group + _parts(_PARAMETERS.sub("", case.name)), group]


def _parts(name: str) -> list[str]:
    return [part.strip() for part in _SEPARATORS.split(name) if part.strip()]
