"""The live page in Chromium: its first screen, how soon it follows the ledger, and the server's memory."""

import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from benchmarks.project import name_of, run
from benchmarks.timing import Row
from tests.support.serving import serving
from tests.support.world import World

PAGES = 20
VIEWS = ("view=now", "view=board", "view=graph", "view=flow&range=all", "view=cost", "view=audit", "view=board&at=90d")
SCOPE = name_of(1)


def measure(large: Path, small: Path, rounds: int) -> Iterator[Row]:
    with sync_playwright() as playwright, serving(World(large)) as many, serving(World(small)) as few:
        flags = ["--disable-background-networking", "--disable-component-update"]
        context = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags).new_context()
        context.set_default_timeout(300_000)
        times = [[first_screen(context, *each) for each in ((large, many), (small, few))] for _ in range(rounds + 1)]
        slow, quick = (statistics.median(each) for each in zip(*times[1:], strict=True))
        yield Row("the page's first screen", slow, slow / quick, "300 scopes", 1.5)
        page = opened(context, many, f"scope={SCOPE}")
        yield Row("from a verb's end to the page", statistics.median(delay(page, large) for _ in range(rounds)))
        for number in range(PAGES - 1):
            opened(context, many, VIEWS[number % len(VIEWS)])
        seconds = statistics.median(delay(page, large) for _ in range(3))
        yield Row(f"the same, with {PAGES} pages open", seconds, megabytes=peak_megabytes(many.process.pid))


def opened(context, server, view):
    page = context.new_page()
    page.goto(f"{server.address}#{view}")
    page.wait_for_selector(".page")
    assert not page.query_selector(".failure"), page.inner_text(".failure")
    return page


def first_screen(context, root: Path, server) -> float:
    """From the start of loading until it is drawn. The ledger has just changed, so no earlier answer can be reused."""
    run(root, "scope:comment", SCOPE, "Measuring")
    page = context.new_page()
    page.add_init_script(
        "new MutationObserver(() => document.getElementById('running') && (window.drawnAt ??= performance.now()))"
        ".observe(document, {childList: true, subtree: true})"
    )
    page.goto(server.address)
    milliseconds = page.wait_for_function("() => window.drawnAt").json_value()
    page.close()
    return milliseconds / 1000


def delay(page, root: Path) -> float:
    run(root, "scope:comment", SCOPE, text := f"At {time.time()}")
    started = time.perf_counter()
    page.wait_for_function(
        "text => document.getElementById('comments').textContent.includes(text)", arg=text, polling=10
    )
    return time.perf_counter() - started


def peak_megabytes(pid: int) -> float:
    """Only Linux keeps another process's peak. Elsewhere this is its present size."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return int(status.read_text().partition("VmHWM:")[2].split()[0]) / 2**10
    return psutil.Process(pid).memory_info().rss / 2**20
