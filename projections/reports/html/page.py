"""The page as HTML. Live, it asks the server for each view. Offline, it holds them all, and loads nothing.

What users wrote reaches the page only as JSON, which its script inserts as text. It never becomes markup.
"""

import gzip
import html
import json
from base64 import b64encode
from collections.abc import Iterable, Iterator
from hashlib import sha256
from importlib.metadata import distribution
from importlib.resources import files
from string import Template

from xledger.ledger.formats.exact_json import Object

GENERATOR_TAG = '<meta name="generator" content="xledger report">'
"""Near the top of every report. It shows that a file is an earlier report, and so may be overwritten."""

_SCRIPTS = (
    *("dom", "words", "address", "source", "parts", "actions", "charts"),
    *("now", "board", "scope", "graph", "flow", "cost", "audit", "main"),
)


def live(project: str, *, can_write: bool) -> bytes:
    head, tail = _halves(project, "script-src 'self' {}; connect-src 'self'")
    return head + _data("settings", {"live": True, "can_write": can_write}) + tail


def offline(frame: Object, data: Iterable[tuple[str, object]]) -> Iterator[bytes]:
    """Each view's data is an element of its own, which is parsed only when the view is opened."""
    with open(chart_library(), "rb") as file:
        library = file.read()
    head, tail = _halves(frame["project"], f"script-src {_hash(library)} {{}}")
    yield head + _data("settings", {"live": False, "can_write": False, "frame": frame})
    yield from (_data(key, value) for key, value in data)
    yield _data("charts", b64encode(gzip.compress(library, 6, mtime=0)).decode())
    yield tail


def chart_library() -> str:
    """The path of plotly.js, as its makers ship it in their Python package. None of that package's Python is needed."""
    return str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js"))


def _halves(project: str, sources: str) -> tuple[bytes, bytes]:
    """What comes before the data, and what comes after it."""
    folder = files("xledger.projections.reports.html")
    parts = (folder.joinpath(f"{name}.js").read_text("utf-8") for name in _SCRIPTS)
    script = "\n".join(['"use strict";', *parts]).encode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; {sources.format(_hash(script))}"
    head = Template(folder.joinpath("page.html").read_text("utf-8")).substitute(
        generator_tag=GENERATOR_TAG,
        policy=f"{policy}; base-uri 'none'; form-action 'none'",
        title=html.escape(project),
        style=folder.joinpath("page.css").read_text("utf-8"),
    )
    return head.encode(errors="replace"), b"<script>" + script + b"</script>\n</body>\n</html>\n"


def _data(key: str, value: object) -> bytes:
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False).replace("<", "\\u003c")
    element = f'<script type="application/json" id="data {html.escape(key)}">{text}</script>\n'
    return element.encode(errors="backslashreplace")


def _hash(script: bytes) -> str:
    return f"'sha256-{b64encode(sha256(script).digest()).decode()}'"
