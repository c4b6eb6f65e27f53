"""The page in Chromium, both live and as a report."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import showcase
from tests.support.delivering import epic, workers
from tests.support.serving import serving
from tests.support.world import REPOSITORY, World, finish
from xledger.ledger.times import spoken

HOSTILE = "</script></svg><img src=x onerror=alert(1)><a href=//x>"
LONG = ("支払い画面で二重に請求される問題を直す" * 4, "إصلاح مشكلة الدفع المزدوج (v2)", "x" * 300, HOSTILE)
VIEWS = (*(f"view={each}" for each in ("now", "board", "graph", "flow", "cost", "audit")), "scope={hostile}")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """Any error in the page's script, or anything that its content security policy blocks, fails the test."""
    faults = []
    with browser.new_context(locale="en-US", viewport={"width": 1280, "height": 800}) as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield context.new_page()
    assert faults == []


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    world = showcase.make(World(tmp_path_factory.mktemp("page") / "shop"))
    for title in LONG:
        world.hostile = world.json(
            "scope:create", "--title", title, "--item", title, "--tag", title[:30], "--parent=checkout"
        )["name"]
        world.ok("scope:promote", world.hostile)
        world.ok("scope:activate", world.hostile, "--actor", title[:60])
    world.ok("scope:comment", world.hostile, HOSTILE)
    for verb in ("block", "undo"):
        world.ok(f"scope:{verb}", world.hostile, "--reason", HOSTILE)
    world.put("agents/roadmaps/plan.md", "# Launch\n## Phase 1\n- [ ] One\n- [ ] Two\n")
    world.ok("ledger:record")
    world.put("agents/roadmaps/plan.md", "# Launch\n## Phase 1\n- [x] One\n- [ ] Two\n")
    world.move(world.hostile, "completed")  # neither is recorded
    return world


@pytest.fixture(scope="module")
def addresses(shop):
    report = shop.root.with_name("report.html")
    shop.ok("report", "--out", report)
    with serving(shop) as server:
        yield {"live": server.address, "report": report.as_uri()}


def visit(page, address, view):
    page.goto(f"{address}#{view}")
    name = view.partition("&")[0].removeprefix("view=").partition("=")[0]
    page.wait_for_selector(f"[data-view={name}]")
    for chart in page.query_selector_all(".chart"):
        chart.wait_for_selector(".cartesianlayer .xy", state="attached")


def figures(page):
    return dict(page.eval_on_selector_all("[data-figure]", "all => all.map(e => [e.dataset.figure, e.textContent])"))


def attributes(page, name):
    return page.eval_on_selector_all(f"[{name}]", f"all => all.map(e => e.getAttribute('{name}'))")


@pytest.mark.parametrize("kind", ["live", "report"])
def test_its_figures_are_those_of_the_verbs(page, shop, addresses, kind):
    address, stats = addresses[kind], shop.json("lifecycle:stats", "--since=7d")
    visit(page, address, "view=flow&range=7d")
    flow = {key: spoken(v["median_seconds"]) if isinstance(v, dict) else str(v) for key, v in stats["flow"].items()}
    assert figures(page) == flow
    page.click("#throughput-values summary")
    expect(page.locator("#throughput-values td").first).to_be_visible()
    assert (
        sum(map(int, page.locator("#throughput-values td:last-child").all_inner_texts())) == stats["flow"]["completed"]
    )
    visit(page, address, "view=board")
    assert figures(page) == {folder: str(count) for folder, count in stats["folder_totals"].items()}
    visit(page, address, "view=now")
    counts = {kind: str(count) for kind, count in shop.json("attention")["counts"].items() if count}
    assert counts.items() <= figures(page).items()
    audit = shop.json("ledger:audit")
    visit(page, address, "view=audit")
    assert {kind: str(count) for kind, count in audit["counts"].items()}.items() <= figures(page).items()
    assert sorted(attributes(page, "data-finding")) == sorted(each["id"] for each in audit["findings"])
    assert audit["counts"]["gate-bypassed"] == audit["counts"]["ticked-by-hand"] == 1
    page.click("#findings >> text=Launch")
    expect(page.locator("h1")).to_have_text("Launch")
    for name in (shop.json("scope:show", "pay-by-card")["name"], shop.hostile):
        page.goto(f"{address}#scope={name}")
        page.wait_for_selector(f".two[data-key='{name}']")
        assert attributes(page, "data-event") == [each["id"] for each in shop.json("scope:history", name)["events"]]


@pytest.mark.parametrize("kind", ["live", "report"])
def test_every_view_has_an_address_and_back_works(page, addresses, kind):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    visit(page, addresses[kind], "view=board")
    page.locator("#search").press_sequentially("card charged")
    expect(page.locator(".card")).to_have_count(1)
    page.click(".card a")
    expect(page.locator("h1")).to_have_text("Pay by card")
    page.reload()
    expect(page.locator("#failed-review")).to_contain_text("charges twice")
    page.go_back()
    expect(page.locator("#search")).to_have_value("card charged")
    page.fill("#search", "scope.promoted")
    expect(page.locator(".card")).to_have_count(0)
    visit(page, addresses[kind], "view=flow")
    assert all(each.startswith(addresses[kind].partition("?")[0]) for each in requests)


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1280, "light")])
def test_it_fits_keeps_text_as_text_and_passes_axe(page, shop, addresses, width, scheme):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=scheme)
    page.goto(addresses["live"])
    page.evaluate((REPOSITORY / ".tools/node_modules/axe-core/axe.min.js").read_text("utf-8"))
    for view in (*VIEWS, "view=now&at=1d"):
        visit(page, addresses["live"], view.format(hostile=shop.hostile))
        found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
        serious = [(e["id"], e["nodes"][0]["html"]) for e in found if e["impact"] in ("serious", "critical")]
        assert (serious, page.evaluate("document.documentElement.scrollWidth")) == ([], width), view
        assert page.locator("img, a[href='//x']").count() == 0
    visit(page, addresses["live"], f"scope={shop.hostile}")
    expect(page.locator("h1")).to_have_text(HOSTILE)


def test_it_shows_any_past_moment(page, shop, addresses):
    visit(page, addresses["live"], "view=board")
    page.click("text=Go back in time")
    at = shop.json("scope:history", "rate-limit-logins")["events"][-1]["at"]
    page.fill("#moment", page.evaluate("at => localIso(Date.parse(at) + 60_000).slice(0, 16)", at))
    expect(page.locator("[data-figure=completed]")).to_have_text("5")
    totals = shop.json("lifecycle:stats", f"--as-of={at}")["folder_totals"]
    assert figures(page) == {folder: str(count) for folder, count in totals.items()}
    page.locator("#moment-slider").press("Home")
    expect(page.locator("[data-figure=completed]")).to_have_text("0")
    page.click("text=Back to now")
    expect(page.locator("[data-figure=completed]")).to_have_text("9")


def test_a_verb_shows_without_a_reload_in_more_tabs_than_a_browser_has_connections(page, repo):
    name = repo.create("Work", then=["promote"])
    with serving(repo) as server:
        tabs = [page, *(page.context.new_page() for _ in range(7))]
        for tab in tabs:
            visit(tab, server.address, "view=now")
        tabs.pop(0).close()  # the one that was listening
        repo.ok("scope:activate", name, "--actor=ann")
        for tab in tabs:
            expect(tab.locator("#running")).to_contain_text("ann")
        assert tabs[0].get_by_role("button", name="Requeue").count() == 0
    expect(tabs[0].locator(".state")).to_have_text("Disconnected")


def test_a_swarm_shows_as_it_moves(page, hosted):
    epic(hosted, {"basket": [], "card": ["basket"]})
    with serving(hosted) as server:
        visit(page, server.address, "view=now")
        runner = hosted.start("swarm:run", "checkout", *workers(hosted, basket=["build:hangs"]))
        try:
            expect(page.locator(".swarm [data-stage=building]")).to_contain_text("pass 1: build", timeout=60_000)
            expect(page.locator(".swarm [data-stage=waiting]")).to_contain_text("for basket")
            assert figures(page)["swarm-landed"] == "0 of 2 landed; 2 workers"
        finally:
            runner.kill()
            finish(runner)
        expect(page.locator("[data-figure=swarm-landed]")).to_contain_text("its runner has died")


def test_a_person_ranks_promotes_requeues_comments_and_answers(page, repo):
    held = repo.create("Held", then=["promote"])
    repo.ok("scope:activate", held, "--actor=ann")
    repo.ok("escalation:file", "--type=question", "--title=Which?")
    for title in "ABC":
        repo.create(title)
    with serving(repo, "--write") as server:
        visit(page, server.address, "view=board")
        proposed = page.locator(".column.proposed .card")
        proposed.nth(2).get_by_label("Move up").click()
        expect(proposed.locator(".title")).to_have_text(["A", "C", "B"])
        proposed.nth(2).drag_to(proposed.nth(0), source_position={"x": 90, "y": 12}, target_position={"x": 90, "y": 5})
        expect(proposed.locator(".title")).to_have_text(["B", "A", "C"])
        proposed.nth(0).get_by_text("Promote").click()
        expect(page.locator(".column.pending .title")).to_have_text(["B"])
        visit(page, server.address, f"scope={held}")
        page.get_by_label("Comment", exact=True).fill("Half typed")
        repo.ok("scope:comment", held, "Meanwhile")
        expect(page.locator("#comments")).to_contain_text("Meanwhile")
        page.get_by_role("button", name="Comment").click()
        expect(page.locator("#comments")).to_contain_text("Half typed")
        page.get_by_role("button", name="Requeue").click()
        page.fill("dialog textarea", "Wrong approach")
        page.click("dialog .primary")
        page.click("text=Take it anyway")
        expect(page.locator(".view-head .status")).to_have_text("pending")
        visit(page, server.address, "view=now")
        page.get_by_role("button", name="Answer").click()
        page.fill("dialog textarea", "The first")
        page.click("dialog .primary")
        expect(page.locator("[data-figure=escalation]")).to_have_count(0)
    assert repo.json("escalation:list")[0]["resolution"]["answer"] == "The first"
    assert repo.json("ledger:audit")["counts"]["mid-work-steal"] == 1
