"""Checkbox roadmaps: counts, steps, outcomes and archiving."""

import json
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.crashing import assert_whole, crashes
from tests.support.world import DATA, World, needs_data, posix_only
from xledger.ledger.formats.roadmap import counts, parse
from xledger.ledger.roadmap.links import relinked

PATH = "agents/roadmaps/search.md"
BLOCKED = "Buy <!-- blocked-by: money | asked: yes -->"


def roadmap(*steps, front="", **blocker):
    fields = "".join(f"- **{key.title()}:** {value}\n" for key, value in blocker.items())
    blockers = f"\n## Blockers\n\n### blocker: money\n{fields}" * bool(blocker)
    return f"{front}# Roadmap: Search\n\n## Phase 1: Index\n\n" + "".join(f"- {each}\n" for each in steps) + blockers


def text_of(world, path=PATH):
    return (world.root / path).read_bytes().decode()


@needs_data
def test_the_real_roadmaps(empty):
    expected = json.loads((DATA / "roadmaps/counts.json").read_text())
    for path in expected:
        text = (DATA / "roadmaps" / path).read_text("utf-8")
        empty.put(path, text)
        resaved = "\ufeff" + text.replace("- [x]", "- [X]").replace("- [", "* [").replace("\n", "\r\n")
        assert counts(parse(resaved).steps) == expected[path], path
    before = empty.tree("agents")
    assert empty.json("init")["sheets"] == {"roadmap": 36}
    assert {each.pop("path"): each for each in empty.json("roadmap:progress", "--all")["roadmaps"]} == expected
    shutil.rmtree(empty.root / "agents")
    empty.ok("ledger:rebuild")
    assert empty.tree("agents") == before


def test_what_counts():
    found = parse(
        "- [ ] Before any phase\n\n## Phase 1\n- [ ] One `<!--`\n  - [X] Nested <!-- history\n- [x] quoted\n-->\n\n"
        "```\n- [ ] code\n## Phase 9\n```\n+ [ ] plus\n1. [ ] numbered\n\n"
        "### Phase 2.1 — Dotted\n* [~] Two\n## Notes\n- [-] Three"
    )
    assert [(each.ref, each.state) for each in found.steps] == [
        ("1.1", "open"),
        ("1.2", "done"),
        ("1.3", "open"),
        ("1.4", "open"),
        ("2.1.1", "deferred"),
        ("2.1.2", "cancelled"),
    ]
    assert found.strays == [0]


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_a_step_changes_only_its_line(world, end):
    world.put(PATH, before := "\ufeff" + roadmap("[ ] One", "[ ] **Step 7:** Two").replace("\n", end))
    assert world.refused("roadmap:step", PATH, "7", "defer", exit_code=2)["code"] == "reason-needed"
    world.ok("roadmap:step", "search", "7", "defer", "--reason", "Later -->\n- [x] y")
    assert text_of(world) == before.replace(
        "[ ] **Step 7:** Two", "[~] **Step 7:** Two <!-- deferred: Later --&gt; - [x] y -->"
    )
    world.ok("roadmap:step", "search", "two", "reopen")
    assert (text_of(world), world.states()) == (before, [])


def test_a_verified_step_needs_a_passing_run_and_a_tick_by_hand_is_found(world, tmp_path):
    world.put(PATH, roadmap(f"[ ] One\n  verify: {shlex.quote(sys.executable)} check.py -> 0"))
    assert world.refused("roadmap:step", PATH, "1", "done")["code"] == "verify-failed"
    world.ok("ledger:record")
    world.put(PATH, text_of(world).replace("[ ]", "[x]"))
    assert [each["kind"] for each in world.json("ledger:audit")["findings"]] == ["ticked-by-hand"]
    assert world.refused("roadmap:outcome", PATH, "complete")["code"] == "closed-by-hand"
    world.put("check.py", "")
    world.ok(*shlex.split(world.refused("roadmap:archive", "--only", PATH)["fix"])[1:])
    *_, edited, done = world.json("ledger:log", "--scope=search")
    assert (edited["type"], done["data"]["command"].endswith("check.py")) == ("roadmap.edited", True)
    world.ok("roadmap:outcome", PATH, "complete")
    assert world.json("lifecycle:stats")["steps"]["done"] == 1
    world.ok("report", "--out", tmp_path / "report.html")
    assert f'"path":"{PATH}","title":"Search","open":0,"done":1' in (tmp_path / "report.html").read_text("utf-8")


def test_the_dashboard(world):
    world.set_policy(roadmapFolder="plans")
    world.put("plans/a.md", "- [ ] Stray\n" + roadmap("[x] One", *(f"[ ] Step {n}" for n in range(7)), "[~] Put off"))
    world.put("plans/b.md", roadmap("[ ] Hidden", front="---\nstatus: Draft\n---\n"))
    assert world.refused("roadmap:progress", "--check")["code"] == "page-stale"
    assert "no phase has them" in world.ok("roadmap:progress").err
    page = text_of(world, "plans-progress.md")
    assert ("| 1 | [a](plans/a.md) | 1 | 9 | 7 | 1 | 1 | 0 | 0 | █░░░░░░░░░ 12% |" in page, "b.md" in page) == (
        True,
        False,
    )
    (world.root / "plans-progress.md").unlink()
    world.ok("ledger:rebuild")
    world.ok("roadmap:progress", "--check")
    world.put("plans/a.md", roadmap("[x] One"))
    world.ok("roadmap:progress")
    assert world.refused("roadmap:progress", "--check")["code"] == "not-archived"


@pytest.mark.parametrize(
    ("stated", "flags", "expected"),
    [
        (None, ["--scope=full"], ("autonomous", 3, 3)),
        (None, ["--scope=phase"], ("phase-checkpoints", 3, 2)),
        ("autonomous", ["--scope=step"], ("interactive", 3, 1)),
        ("interactive", ["--scope=full"], ("interactive", 2, 3)),
        ("interactive", ["--scope=full", "--mode=autonomous"], ("autonomous", 1, 3)),
    ],
)
def test_the_mode_ladder(world, stated, flags, expected):
    front = f"---\nexecution:\n  mode: {stated}\n---\n" * bool(stated)
    world.put(PATH, roadmap("[ ] A (optional)", "[ ] B", front=front) + "## Phase 2\n- [ ] C\n")
    found = world.json("roadmap:next", PATH, *flags)
    assert (found["mode"], found["rung"], len(found["steps"])) == expected


def test_next_offers_the_first_step_that_nothing_blocks(world):
    world.put(PATH, roadmap(f"[ ] {BLOCKED}", "[ ] Free", status="open"))
    assert world.json(*world.json("next")["argv"])["title"] == "Free"
    assert world.json("next")["argv"] is None


@pytest.mark.parametrize(
    ("steps", "blocker", "args", "code"),
    [
        ([f"[ ] {BLOCKED}"], {"owner": "external"}, ["blocked"], None),
        ([f"[ ] {BLOCKED}", "[ ] Free"], {"owner": "user"}, ["blocked"], "work-remains"),
        ([f"[ ] {BLOCKED}"], {"status": "Resolved 2026-01-01"}, ["blocked"], "work-remains"),
        ([f"[ ] {BLOCKED}"], {"class": "1"}, ["blocked"], "work-remains"),
        ([f"[ ] {BLOCKED}"], {"owner": "agent"}, ["blocked"], "work-remains"),
        ([f"[ ] {BLOCKED}"], {}, ["blocked"], "work-remains"),
        (["[ ] Free"], {}, ["complete"], "steps-open"),
        (["[x] A", f"[~] {BLOCKED}"], {"status": "open"}, ["complete"], "blocked-step-deferred"),
        (["[x] A", f"[~] {BLOCKED}"], {"status": "resolved — carried"}, ["complete"], "blocked-step-deferred"),
        (["[x] A", f"[-] {BLOCKED}"], {"status": "open"}, ["complete"], "blocked-step-deferred"),
        (["[~] A <!-- blocked-by: Money -->"], {"status": "open"}, ["complete"], "blocked-step-deferred"),
        ([f"[ ] {BLOCKED}"], {"owner": "agent + user"}, ["blocked"], None),
        (["[x] A", "[~] B"], {}, ["complete"], None),
        (["[ ] A", "[ ] B"], {}, ["superseded", "--pr=7", "--evidence=1=a.py"], "evidence-missing"),
        (["[ ] A"], {}, ["superseded", "--pr=7", "--evidence=9.9=a.py"], "step-not-found"),
        (["[ ] A"], {}, ["superseded", "--pr=7"], "evidence-missing"),
        (["[ ] A", "[ ] B"], {}, ["superseded", "--pr=7", "--evidence=1.1=a.py"], "evidence-missing"),
        (["[ ] A"], {}, ["superseded", "--pr=7", "--evidence=1.1=a.py"], None),
        (["[ ] A"], {}, ["halt", "--condition=ambiguity", "--reason=Which?"], None),
    ],
)
def test_outcomes(world, steps, blocker, args, code):
    world.put(PATH, text := roadmap(*steps, **blocker))
    assert (world.run("roadmap:outcome", PATH, *args, "--json").json.get("error", {}).get("code"), text_of(world)) == (
        code,
        text,
    )


def test_archiving_carries_relinks_and_refreshes(repo):
    repo.put(PATH, roadmap("[x] Done", f"[~] {BLOCKED}\n  wraps", owner="agent", status="open"))
    repo.put("agents/roadmaps/other.md", roadmap("[ ] See [it](search.md#top)"))
    repo.put("docs/plan.md", f"`{PATH}` [a](../{PATH}) {PATH}x\r\n")
    assert repo.refused("roadmap:archive", "--only=search", "--no-carry")["code"] == "deferral-unresolved"
    repo.ok("roadmap:archive", "--all")
    archived, child = "agents/roadmaps/archive/search.md", parse(text_of(repo, "agents/roadmaps/search-carried.md"))
    assert text_of(repo, "docs/plan.md") == f"`{archived}` [a](../{archived}) {PATH}x\r\n"
    assert "(archive/search.md#top)" in text_of(repo, "agents/roadmaps/other.md")
    assert ([each.title for each in child.having("open")], child.blockers["money"].is_open) == (["Buy"], True)
    parent = parse(text_of(repo, archived))
    assert (parent.steps[1].note("deferred-resolution"), parent.blockers["money"].is_open) == (
        "carried-to=search-carried",
        False,
    )
    repo.ok("roadmap:progress", "--check")
    assert (
        repo.refused("roadmap:step", "search-carried", "1", "cancel", "--reason=r", exit_code=2)["code"]
        == "person-required"
    )
    repo.ok("roadmap:step", "search-carried", "1", "defer", "--reason=Again")
    assert repo.json("roadmap:archive")["archived"][0]["carried_to"] == "agents/roadmaps/search-carried-2.md"
    repo.commit()
    assert repo.clone("clone").states() == repo.states() == []


def test_a_persons_blocker_stops_archiving(clock, world):
    world.put(PATH, roadmap("[x] Done", f"[~] {BLOCKED}", owner="agent/maintainer", question="May we?"))
    world.put("agents/roadmaps/a.md", roadmap("[x] Done"))
    before, result = world.tree(), world.run("roadmap:archive", "--all")
    asked = json.loads(result.out.partition("\nOWNER-DECISION ")[2])
    assert (result.code, world.tree(), asked["blockers"][0]["question"]) == (1, before, "May we?")
    world.ok(*shlex.split(asked["archive_command"])[1:])
    assert parse(text_of(world, "agents/roadmaps/later/search-carried.md")).front["review_by"] == "2026-09-29"


@pytest.mark.parametrize(
    ("text", "code"),
    [
        (roadmap("[x] Done", status="open"), "blocker-open"),
        (roadmap("[x] Done", "[~] Lost <!-- deferred-resolution: carried-to=nowhere -->"), "resolution-invalid"),
    ],
)
def test_what_holds_a_roadmap_back(world, text, code):
    world.put(PATH, text)
    assert world.run("roadmap:archive", "--all", "--json").json["held"][0]["error"]["code"] == code


def test_a_deferral_dropped_in_an_editor_waits_for_a_person(world, person):
    world.put(PATH, roadmap("[x] Done", "[~] Put off"))
    world.ok("ledger:record")
    world.put(PATH, roadmap("[x] Done", "[-] Put off"))
    world.ok(*shlex.split(world.refused("roadmap:archive", "--only", PATH)["fix"])[1:])
    assert world.json("roadmap:archive")["archived"][0]["carried_to"] is None


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [
        ("[~] Put off", "[x] Something else", "deferral-deleted"),
        ("[ ] Put off <!-- carried-from: old -->", "[x] Something else", "deferral-deleted"),
        ("[~] Put off", "<!--\n- [~] Put off\n-->", "deferral-deleted"),
        ("[~] Put off", "[-] Put off.", "closed-by-hand"),
        ("[~] Put off", "[~] Put it off", None),
        ("[ ] Run <!-- verify: false -->", "[x] Run (done) <!-- verify: false -->", "closed-by-hand"),
        ("[ ] Run\n  - verify: `false`", "[x] Something else\n  - verify: `false`", "closed-by-hand"),
        (f"[ ] {BLOCKED}", "[~] Buy", "blocked-step-deferred"),
    ],
)
def test_an_edit_launders_nothing(world, before, after, code):
    world.put(PATH, roadmap("[x] Done", before, status="open"))
    world.ok("ledger:record")
    world.put(PATH, roadmap("[x] Done", after, status="open"))
    assert world.run("roadmap:outcome", PATH, "complete", "--json").json.get("error", {}).get("code") == code


def test_every_check_of_a_step_runs(world):
    world.put(PATH, roadmap("[ ] One <!-- verify: exit 0 --> <!-- verify: exit 3 -->"))
    assert "exited with 3" in world.refused("roadmap:step", PATH, "1", "done")["message"]


@pytest.mark.parametrize(("other", "held"), [("[ ] research", 1), ("[x] from search", 1), ("[ ] from search", 0)])
def test_a_step_is_merged_only_into_unfinished_work_that_names_it(world, other, held):
    world.put(PATH, roadmap("[x] Done", "[~] Moved <!-- deferred-resolution: merged-into=other -->"))
    world.put("agents/roadmaps/other.md", roadmap(other))
    assert len(world.run("roadmap:archive", "--all", "--json").json["held"]) == held


def test_a_roadmap_archived_by_hand_still_owes_its_deferrals(world):
    world.put(PATH, text := roadmap("[x] Done", "[~] Put off"))
    world.ok("ledger:record")
    (world.root / PATH).unlink()
    world.put("agents/roadmaps/archive/search.md", text)
    world.ok("roadmap:progress")
    assert [each["kind"] for each in world.json("ledger:audit")["findings"]] == ["gate-bypassed"]
    assert world.refused("roadmap:progress", "--check")["code"] == "not-archived"
    assert world.json("roadmap:archive", "--all")["archived"][0]["carried_to"].endswith("search-carried.md")
    world.ok("roadmap:progress", "--check")


@pytest.mark.parametrize("last", ["[x] Last", "[~] Last"])
def test_a_step_added_beside_archiving_is_not_lost(repo, last):
    repo.put(PATH, roadmap("[x] Done", last))
    repo.ok("ledger:record")
    repo.commit()
    clone = repo.clone("clone")
    clone.ok("roadmap:archive", "--all")
    clone.commit()
    repo.put(PATH, roadmap("[ ] New", "[x] Done", last))
    repo.ok("ledger:record")
    repo.commit()
    repo.pull(clone, check=False)
    repo.ok("ledger:record")
    repo.ok("ledger:rebuild")
    assert repo.json("roadmap:step", "search", "New", "done")["changed"]


def test_links_of_every_form_follow_a_move():
    text = '[a](<My Plan.md>) [b](My%20Plan.md#top) <a href="My Plan.md">'
    assert relinked("plans/b.md", text, {"plans/My Plan.md": "plans/archive/My Plan.md"}) == text.replace(
        "My", "archive/My"
    )


def test_two_branches_tick_neighbouring_steps(repo):
    repo.put(PATH, roadmap("[ ] A", "[ ] B", "[ ] C"))
    repo.ok("ledger:record")
    repo.commit()
    clone = repo.clone("clone")
    for world, step in ((repo, 1), (clone, 2)):
        world.ok("roadmap:step", PATH, step, "done")
        world.commit()
    clone.pull(repo, check=False)
    clone.ok("ledger:rebuild")
    assert text_of(clone) == roadmap("[x] A", "[x] B", "[ ] C")


@posix_only
def test_killed_archiving_is_finished_or_has_not_happened(world):
    world.put(PATH, roadmap("[x] Done", "[~] Put off"))
    world.put("README.md", PATH)
    world.ok("ledger:record")
    before, trees = world.tree(), []
    for crashed in crashes(world, "roadmap:archive", "--all"):
        assert_whole(crashed)
        trees.append(crashed.tree())
    world.ok("roadmap:archive", "--all")
    assert all(tree in (before, world.tree()) for tree in trees)
    assert (trees[0], trees[-1]) == (before, world.tree())


class Deferrals(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.world = World(Path(tempfile.mkdtemp()))
        self.world.put(PATH, roadmap("[ ] Alpha", "[ ] Beta", f"[ ] {BLOCKED}", owner="user"))
        self.world.ok("init")
        self.deferred, self.dropped = set(), set()

    def live(self):
        return sorted(
            path for pattern in ("*.md", "later/*.md") for path in self.world.root.glob(f"agents/roadmaps/{pattern}")
        )

    @rule(
        actions=st.lists(st.sampled_from(["done", "defer", "defer", "cancel", "reopen"]), min_size=3, max_size=3),
        person=st.booleans(),
    )
    def steps(self, actions, person):
        with pytest.MonkeyPatch.context() as patch:
            if person:
                patch.setattr("xledger.commands.adapters.terminal.require_person", lambda *args, **options: None)
            for path in self.live():
                for title, action in zip(("Alpha", "Beta", "Buy"), actions, strict=True):
                    if self.world.run("roadmap:step", path, title, action, "--reason=r").code == 0:
                        self.deferred.update([title] * (action == "defer"))
                        self.dropped.update([title] * (action == "cancel" and person))

    @rule(flags=st.sampled_from([[], ["--no-carry"], ["--owner-decision=later"], ["--owner-decision=later"]]))
    def archive(self, flags):
        for path in self.live():
            assert self.world.run("roadmap:archive", "--only", path, *flags).code in (0, 1)

    @invariant()
    def no_deferral_is_lost(self):
        steps = {path: parse(path.read_text("utf-8")).steps for path in self.world.root.glob("agents/roadmaps/**/*.md")}
        done = {step.title for each in steps.values() for step in each if step.state == "done"}
        waiting = {step.title for path in self.live() for step in steps[path] if step.state in ("open", "deferred")}
        assert self.deferred <= done | waiting | self.dropped

    def teardown(self):
        shutil.rmtree(self.world.root)


TestDeferrals = Deferrals.TestCase
TestDeferrals.settings = settings(max_examples=settings().max_examples // 8, stateful_step_count=10)


@posix_only
@pytest.mark.parametrize("typed", ["link.xbrief.md", "agents/roadmaps/odd.xbrief.md"])
def test_forgetting_a_roadmap_needs_a_person_whatever_it_is_called(world, typed):
    text = "# Plan\n\n## Phase 1\n\n- [ ] A step\n"
    world.put("agents/roadmaps/odd.xbrief.md", text)
    (world.root / "link.xbrief.md").symlink_to(world.put("agents/roadmaps/plan.md", text))
    world.ok("ledger:record")
    assert world.refused("ledger:forget", typed, exit_code=2)["code"] == "person-required"
