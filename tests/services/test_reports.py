import pytest
from markdown_it import MarkdownIt

from tests.support.world import brief
from xledger.ledger.times import duration
from xledger.projections.pages.roadmap_page import BANNER

DAY = 86400


def test_stats_has_directives_keys_and_meanings(empty, clock):
    empty.add("a", "pending", updated="2026-06-24T12:00:00Z")
    empty.add("b", "pending", updated="2026-06-24T13:59:59+02:00")
    empty.add("c", "failed", updated="2026-01-01T00:00:00Z", metadata={"completedAt": "2026-06-30T00:00:00.5Z"})
    empty.put("xbrief/active/2026-06-30-d.xbrief.json", brief(status="running"))
    empty.add("e", "blocked")
    empty.ok("init")
    stats = empty.json("lifecycle:stats")
    assert list(stats) == [
        *("since", "since_ms", "as_of", "window_start", "project_root", "lifecycle_root", "promoted", "activated"),
        *("completed", "cancelled_or_failed", "still_active", "folder_totals", "semantics", "flow", "steps"),
        "elsewhere",
    ]
    assert list(stats.values())[:4] == ["7d", 7 * DAY * 1000, "2026-07-01T12:00:00Z", "2026-06-24T12:00:00Z"]
    assert list(stats.values())[6:11] == [1, 1, 0, 1, 2]
    assert [stats["flow"][kind] for kind in ("promoted", "activated", "completed", "failed", "cancelled")] == [0] * 5
    assert "  folder_totals: proposed=0 pending=2 active=2 completed=1 cancelled=0\n" in empty.ok("lifecycle:stats").out


def test_flow_counts_transitions_and_times(world, clock):
    names = [world.create(title, then=["promote"]) for title in "ABCD"]
    clock.advance(days=1)
    for name in names:
        world.ok("scope:activate", name)
    for name in names[:3]:
        clock.advance(days=1)
        world.ok("scope:complete", name)
    world.ok("scope:fail", names[3])
    world.ok("scope:undo", names[3])
    assert world.json("lifecycle:stats")["flow"] == {
        "promoted": 4,
        "activated": 4,
        "completed": 3,
        "failed": 0,
        "cancelled": 0,
        "lead_time": {"count": 3, "median_seconds": 3 * DAY, "p85_seconds": 4 * DAY},
        "cycle_time": {"count": 3, "median_seconds": 2 * DAY, "p85_seconds": 3 * DAY},
    }
    assert world.json("lifecycle:stats", "--since=1d")["flow"]["completed"] == 2
    then = world.json("lifecycle:stats", "--as-of=2026-07-03T14:00:00+02:00")
    assert (then["flow"]["completed"], then["still_active"]) == (1, 3)
    assert {each["status"] for each in world.json("scope:list", "--as-of=2026-07-02")} == {"pending"}
    assert world.json("scope:show", names[0], "--as-of=2026-07-02")["status"] == "pending"
    assert world.json("scope:list", "--as-of=2026-06-01") == []


def test_a_clock_that_is_a_year_ahead_changes_no_order(world, clock):
    name = world.create("A")
    clock.advance(days=365)
    world.ok("scope:promote", name)
    clock.advance(days=-364)
    world.ok("scope:activate", name)
    world.ok("ledger:rebuild")
    assert world.status_of(name) == "running"
    assert world.json("scope:show", name, "--as-of=2026-07-03")["events"][1]["type"] == "scope.promoted"


def test_the_time_zone_changes_nothing(empty):
    empty.add("a", "pending", updated="2026-06-30T23:30:00")
    empty.ok("init")
    args = ("lifecycle:stats", "--as-of=2026-07-01T00:00Z", "--since=1h", "--json")
    east, west = (empty.spawn(*args, env={"TZ": zone}).json for zone in ("XXX-14", "XXX+11"))
    assert (east, east["promoted"]) == (west, 1)


@pytest.mark.parametrize(
    ("text", "seconds"), [("90s", 90), (" 2 H", 7200), ("1w", 7 * DAY), ("P1DT1M", DAY + 60), ("0d", 0)]
)
def test_durations(text, seconds):
    assert duration(text).total_seconds() == seconds


@pytest.mark.parametrize("text", ["7", "-1d", "1.5d", "P", "PT", "P1W", "P1M", "9" * 99 + "d", "999999999999w"])
def test_bad_durations(world, text):
    assert world.refused("lifecycle:stats", f"--since={text}", exit_code=2)["code"] == "bad-usage"


def test_stats_where_there_is_no_project_are_zeros(empty):
    assert set(empty.json("lifecycle:stats", "--since=99999999d")["folder_totals"].values()) == {0}
    assert list(empty.root.iterdir()) == []


def roadmap(world):
    world.ok("roadmap:render")
    return (world.root / "ROADMAP.md").read_text("utf-8").removeprefix(BANNER + "\n\n# Roadmap\n\n")


def test_the_roadmap(world):
    children = [{"id": "y", "title": "Why", "status": "pending"}, {"id": "x", "title": "Ex", "status": "running"}]
    items = [
        {
            "id": "p",
            "title": "Part",
            "status": "pending",
            "narrative": {"Do": "Text.", "Traces": "no"},
            "items": children,
        }
    ]
    issues = [{"uri": "https://github.com/o/r/issues/7"}, {"id": "#8"}]
    edges = [{"from": "x", "to": "y"}]
    world.add("plan", "pending", narratives={"Overview": "About."}, items=items, edges=edges, references=issues)
    world.add("a", "running")
    world.add("b", "blocked", metadata={"rank": 1}, references=issues)
    world.add("c", "draft")
    world.add("gone", "cancelled")
    world.add("old", "completed", updated="2026-02-01T00:00:00Z")
    world.add("new", "failed", updated="2026-03-01T00:00:00Z")
    assert roadmap(world).split("\n\n") == [
        *("## plan (#7, #8)", "About.", "### p: Part `[pending]`", "Text."),
        *("- **x** -- Ex -- `[running]`\n- **y** -- Why -- `[pending]` -- (depends on: x)", "---"),
        *("## Active", "- **#7** -- b -- `[blocked]`\n- a -- `[running]`"),
        *("## Proposed", "_Listed for orientation: none of these has been accepted yet._", "- c -- `[draft]`"),
        *("## Completed", "- new -- `[failed]`\n- old -- `[completed]`", ""),
    ]


def test_phases_group_pending_work(world):
    world.add("a", "pending", narratives={"Phase": "Phase 10"})
    world.add("b", "pending", metadata={"x-migrator": {"Phase": "Phase 2", "Tier": "T", "PhaseDescription": "Soon."}})
    world.add("c", "pending")
    assert roadmap(world).split("\n\n") == [
        "## Phase 2",
        "Soon.",
        "### T",
        "- b",
        "## Phase 10",
        "- a",
        "## Ungrouped",
        "- c",
        "",
    ]


def test_completed_work_is_capped(world):
    for number in range(26):
        world.add(f"n{number:02}", "completed")
    text = roadmap(world)
    assert text.startswith("## Forward plan")
    assert ("25 of 26" in text, "n01" in text, "n00" in text) == (True, True, False)


@pytest.mark.parametrize(
    "text",
    [
        "<script>x</script>",
        "a\n# b",
        "[a](javascript:x)",
        "![a](x)",
        "```\n<b>",
        "a\n===",
        "\\`<b>`",
        "`a\n`<b>`",
        "[a]: x\n[a]",
    ],
)
def test_text_stays_text_in_the_roadmap(world, text):
    world.add("a", "pending", title=text, narratives={"Overview": text})
    world.add("b", "running", title=text)
    tokens = MarkdownIt().parse(roadmap(world))
    kinds = [each.type for token in tokens for each in [token, *(token.children or ())]]
    assert not {"html_block", "html_inline", "link_open", "image", "fence"} & set(kinds)
    assert kinds.count("heading_open") == 2


def test_only_renders_and_a_rebuild_write_project_wide_files(world):
    world.ok("roadmap:render", "--check")
    name = world.create("A")
    assert world.refused("roadmap:render", "--check")["code"] == "page-stale"
    world.ok("roadmap:render")
    world.ok("project:render")
    assert not world.json("project:render")["changed"]
    world.ok("roadmap:render", "--check")
    paths = [world.root / "ROADMAP.md", world.file("PROJECT-DEFINITION")]
    before = [path.read_bytes() for path in paths]
    world.ok("scope:promote", name)
    assert [path.read_bytes() for path in paths] == before
    assert {each["code"] for each in world.json("xbrief:validate")["warnings"]} == {
        "stale-registry",
        "stale-roadmap",
        "no-origin",
    }
    world.refused("roadmap:render", "--check")
    paths[0].unlink()
    world.ok("ledger:rebuild")
    world.ok("roadmap:render", "--check")


def test_a_render_shows_an_edit_made_in_place(world):
    name = world.create("A")
    roadmap(world)
    world.edit(name, title="Edited")
    world.refused("roadmap:render", "--check")
    assert "Edited" in roadmap(world)


def test_a_roadmap_written_by_hand_is_never_lost(world):
    path = world.put("ROADMAP.md", "Our own plan")
    world.ok("ledger:rebuild")
    assert path.read_text() == "Our own plan"
    assert "kept in .deft/kept/" in world.ok("roadmap:render").err
    assert [kept.read_text() for kept in world.root.glob(".deft/kept/*")] == ["Our own plan"]


def test_a_roadmap_does_not_claim_there_is_no_work_while_a_brief_is_unreadable(world):
    world.put("xbrief/pending/2026-01-01-a.xbrief.json", "{")
    assert world.refused("roadmap:render")["code"] == "unreadable"
    world.ok("project:render")
    assert world.plan("PROJECT-DEFINITION")["items"][0]["title"] == "[unreadable] 2026-01-01-a.xbrief.json"


@pytest.mark.parametrize(
    ("path", "content", "code"),
    [
        ("proposed/2026-01-01-a", "{", "unreadable"),
        ("proposed/2026-01-01-a", brief(""), "schema"),
        ("proposed/2026-01-01-a", brief() | {"xBRIEFInfo": {"version": "0.5"}}, "schema"),
        ("proposed/2026-01-01-a", {"plan": brief()["plan"]}, "schema"),
        (
            "proposed/2026-01-01-a",
            brief(items=[{"title": "a", "status": "pending", "items": [{"title": "b"}]}]),
            "schema",
        ),
        ("proposed/2026-01-01-a", brief(narratives={"Overview": 1}), "schema"),
        ("proposed/Notes", brief(), "bad-name"),
        ("active/2026-01-01-a", brief(), "wrong-status"),
        ("proposed/2026-01-01-a", brief(planRef="active/2026-01-01-b.xbrief.json"), "broken-link"),
        ("proposed/2026-01-01-a", brief(planRef="proposed/2026-01-01-b.xbrief.json"), "one-way-link"),
        ("cancelled/2026-01-01-b", brief(status="cancelled"), "twin"),
        ("PROJECT-DEFINITION", brief(narratives={"Overview": ""}), "narrative-missing"),
    ],
)
def test_validation_errors(empty, path, content, code):
    empty.add("b")
    empty.put(f"xbrief/{path}.xbrief.json", content)
    result = empty.run("xbrief:validate", "--json")
    assert (result.code, [each["code"] for each in result.json["errors"]]) == (1, [code])


def test_validation_warnings_fail_only_on_request(empty):
    empty.add("a", "pending", references=[{"type": "x-xbrief/research", "uri": "x"}])
    empty.ok("xbrief:validate", "--warnings-as-errors", "--vbrief-dir", empty.root / "xbrief")
    empty.ok("xbrief:validate", "--strict-origin-types")
    assert empty.run("xbrief:validate", "--strict-origin-types", "--warnings-as-errors").code == 1
