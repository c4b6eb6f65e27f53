"""Importing from beads, and adopting cohorte's files. `tests/real/test_backlog_md.py` has Backlog.md."""

import json
import shutil

import pytest

from tests.support.delivering import calls, workers
from tests.support.world import posix_only


def bead(number, title, *links, **fields):
    dependencies = [{"issue_id": f"shop-{number}", "depends_on_id": f"shop-{to}", "type": kind} for kind, to in links]
    usual = {"status": "open", "priority": 2, "issue_type": "task", "created_at": "2026-03-01T10:00:00.123456789+01:00"}
    return {"id": f"shop-{number}", "title": title, **usual, "dependencies": dependencies, **fields}


REMARK = {"id": 1, "author": "bob", "text": "Mind the gap", "created_at": "2026-03-02T00:00:00Z"}
BEADS = [
    bead(1, "Checkout", priority=0, labels=["shop"], comments=[REMARK], description="Pay", estimated_minutes=30),
    bead(
        "1.1", "Basket", ("parent-child", 1), status="closed", acceptance_criteria="- [x] Totals add up\n- It is quick"
    ),
    bead("1.2", "Card", ("parent-child", 1), ("blocks", "1.1"), ("related", 2), status="in_progress", assignee="ann"),
    bead(2, "支払い", ("blocks", "1.2"), ("blocks", 99), status="deferred", acceptance_criteria="- [x] Ticked"),
    bead(3, "Twin", status="closed", close_reason="Duplicate of shop-1"),
    bead(4, "Deleted", status="tombstone"),
]


def export(world, beads=BEADS):
    return world.put(".deft/issues.jsonl", "".join(json.dumps(each) + "\n" for each in beads))


def test_beads_come_with_their_links_and_a_second_run_changes_nothing(world):
    done = world.json("import", "beads", export(world))
    statuses = {each["id"]: each["status"] for each in done["adopted"]}
    assert list(statuses.values()) == ["proposed", "completed", "running", "proposed", "cancelled"]
    assert [(each["what"].split()[1], each["items"][0][:6]) for each in done["not_carried"]] == [
        *(
            ("field", "shop-1"),
            ("link", "shop-1"),
            ("status", "shop-2"),
            ("link", "shop-2"),
            ("tick", "shop-2"),
            ("status", "shop-3"),
            ("entry", "shop-4"),
        )
    ]
    names = {each["id"]: each["name"] for each in done["adopted"]}
    epic, card = world.plan(names["shop-1"]), world.plan(names["shop-1.2"])
    assert (epic["tags"], len(epic["references"]), world.types(names["shop-1"])) == (
        ["shop", "task"],
        2,
        ["scope.adopted"],
    )
    assert (card["metadata"]["dependencies"], card["planRef"]) == (
        [names["shop-1.1"]],
        f"proposed/{names['shop-1']}.xbrief.json",
    )
    shown = world.json("scope:show", "shop-1")
    assert [(each["by"], each["text"]) for each in shown["comments"]] == [("bob (beads)", "Mind the gap")]
    for verb in (["xbrief:validate"], ["ledger:verify"], ["ledger:rebuild", "--check"]):
        world.ok(*verb)
    before = world.tree("xbrief"), world.event_count()
    assert (world.json("import", "beads", export(world))["changed"], world.tree("xbrief"), world.event_count()) == (
        False,
        *before,
    )

    later = [
        BEADS[0] | {"title": "Renamed", "comments": [REMARK, REMARK | {"text": "More"}]},
        bead(5, "New", ("parent-child", 1)),
    ]
    again = world.json("import", "beads", export(world, later))
    assert (len(again["adopted"]), again["comments"], again["not_carried"][0]["items"]) == (1, 1, ["shop-1"])
    world.ok("xbrief:validate")


def test_an_import_is_no_way_past_the_gates(repo, request):
    repo.git("switch", "--create", "import")
    refusal = repo.refused("import", "beads", export(repo), "--confirm", exit_code=2)
    assert (refusal["code"], "--as-proposed" in refusal["fix"], repo.dirty()) == ("person-required", True, [])
    planned = repo.json("import", "beads", export(repo), "--as-proposed", "--dry-run")["adopted"]
    assert [each["status"] for each in planned] == ["proposed"] * 3
    request.getfixturevalue("person")
    repo.ok("import", "beads", export(repo))
    repo.commit()
    repo.ok("check")
    for path in repo.root.glob(".xledger/*/*.jsonl"):
        if b"finding.acknowledged" in path.read_bytes():
            path.unlink()
    assert "past the gate" in repo.run("check").out


def test_no_words_are_lost_and_only_a_plain_reason_cancels(world):
    reasons = {
        "Duplicate rows are gone": "completed",
        "Closing as duplicate of a": "cancelled",
        "Won\u2019t fix": "cancelled",
    }
    text = "Tokens expire.\nAlways.\n\nAll of:\n- log in\n- log out\n\nIt is quick"
    beads = [bead(n, "A", status="closed", close_reason=e, acceptance_criteria=text) for n, e in enumerate(reasons)]
    adopted = world.json("import", "beads", export(world, beads))["adopted"]
    assert [each["status"] for each in adopted] == list(reasons.values())
    titles = [each["title"] for each in world.plan(adopted[0]["name"])["items"]]
    assert titles == ["Tokens expire. Always.", "log in", "log out", "It is quick"]


def test_an_id_that_backlog_md_has_used_again_is_another_item(world):
    def imported(**tasks):
        shutil.rmtree(world.root / "backlog", ignore_errors=True)
        for title, (folder, own_id) in tasks.items():
            world.put(
                f"backlog/{folder}/{title}.md", f"---\nid: {own_id}\ntitle: {title}\ncreated_date: 2026-05-01\n---\n"
            )
        return [each["name"].split("-")[-1] for each in world.json("import", "backlog-md", ".")["adopted"]]

    assert imported(old=("tasks", "TASK-2"), idea=("drafts", "DRAFT-1")) == ["old", "idea"]
    later = {"old": ("archive/tasks", "TASK-2"), "urgent": ("tasks", "TASK-2"), "idea": ("tasks", "TASK-3")}
    assert (imported(**later), imported(**later)) == (["urgent"], [])
    world.put("backlog/tasks/bad.md", '---\ntitle: "\\U99999999"\n---\n')
    assert "bad.md" in world.ok("import", "backlog-md", ".").out


def test_a_file_that_is_not_an_export_is_refused_whole(world):
    path = export(world)
    path.write_text(path.read_text() + "<<<<<<< HEAD\n")
    assert "line 7" in world.refused("import", "beads", path, exit_code=2)["message"]
    loop = [bead(1, "A", ("parent-child", 2)), bead(2, "B", ("parent-child", 1))]
    assert world.json("import", "beads", export(world, loop))["not_carried"][0]["items"] == ["shop-1", "shop-2"]


SPEC = """---
feature_id: {0}
title: Orders: {0}
status: {1} # set by the driver
created: 2026-05-01
---

## 1. Goal

Sell.

## 9. Definition of done

- [ ] It sells
"""
JOURNAL = """> - 2026-01-01 · sample · A sample — because it shows the form · none

## Live

- 2026-05-02 · auth · Use tokens — because cookies leak · supersedes 2026-04-01 auth · basket
- Not a decision

## Superseded

- 2026-04-01 · auth · Use cookies — because they are simple · old
"""
BACKLOG = """## api

- [ ] LOW · a.py:3 · quality · Split it · deferred:basket
- [x] LOW · b.py:1 · lint · Done already
- [ ] MEDIUM · c.py:9 · tdd · Test it
"""


@pytest.mark.parametrize(("plain", "saved"), [("\n", "\r"), (" ", "\xa0")])
def test_cohortes_files_as_an_editor_or_a_web_page_leaves_them(empty, plain, saved):
    for name, text in {"a": SPEC.format("a", "frozen"), "_decisions": JOURNAL, "refactor-backlog": BACKLOG}.items():
        empty.put(f"specs/{name}.md", text.replace(plain, saved).encode())
    assert empty.json("init")["cohorte"] == {"specs": 1, "decisions": 2, "findings": 2}
    assert empty.plan("2026-05-01-a-orders-a")["items"] == [{"title": "It sells", "status": "pending"}]


def test_init_adopts_cohortes_files_once_and_changes_none(empty):
    empty.git("init")
    for name, status in {"idea": "draft", "basket": "frozen", "card": "blocked", "old": "shipped"}.items():
        empty.put(f"specs/{name}.md", SPEC.format(name, status))
    for name, text in {
        "_decisions": JOURNAL,
        "refactor-backlog": BACKLOG,
        "_template": SPEC,
        "notes": "# Notes\n",
    }.items():
        empty.put(f"specs/{name}.md", text)
    empty.commit()
    empty.git("switch", "--create", "work")
    empty.put("specs/open.md", SPEC.format("open", "shipped"))
    before, first = empty.tree("specs"), empty.ok("init", "--json")
    assert (first.json["cohorte"], "Not a decision" in first.err) == ({"specs": 5, "decisions": 2, "findings": 2}, True)
    statuses = [empty.json("scope:show", each)["status"] for each in ("idea", "basket", "card", "old", "open")]
    assert statuses == ["proposed", "pending", "blocked", "completed", "running"]
    assert [each["decision"] for each in empty.json("decision:list") if not each["supersededBy"]] == ["Use tokens"]
    empty.ok("backlog:close", empty.json("backlog:list")[0]["id"])
    assert (empty.json("init")["cohorte"], len(empty.json("backlog:list")), empty.tree("specs")) == ({}, 1, before)
    empty.commit()
    empty.ok("check")
    assert len(empty.clone("clone").json("backlog:list")) == 1


@posix_only
def test_drive_runs_a_spec_and_keeps_its_front_matter_current(repo):
    repo.set_policy(requireReview=True)
    path = repo.put("specs/basket.md", SPEC.format("basket", "draft").replace("\n", "\r\n"))
    flags = workers(repo, **{"basket-orders-basket": ["review:fails", "review:fails"]})
    assert repo.refused("drive", "specs/basket.md", *flags, exit_code=64)["code"] == "spec-not-frozen"
    repo.ok("init")
    more = b"- [ ] It refunds\r\n\r\n## Remediation\r\n\r\n- [ ] CRITICAL: check the owner\r\n- [x] LOW: done\r\n"
    path.write_bytes(path.read_bytes().replace(b"draft", b"frozen") + more)
    repo.commit()
    repo.git("switch", "--create", "work")

    repo.refused("drive", "specs/basket.md", exit_code=64)
    assert repo.dirty() == []

    def front():
        return [line for line in path.read_bytes().decode().split("\r\n") if line.startswith(("status", "loop_"))]

    assert repo.run("drive", "specs/basket.md", *flags, "--max=1").code == 1
    assert front()[0] == "status: blocked # set by the driver"
    seen = "--fix=sh -c 'cp specs/basket.md .deft/seen.md; exec \"$@\"' sh " + flags[2].partition("=")[2]
    repo.ok("drive", "basket", *flags[:2], seen)
    assert (
        "status: in-progress # set by the driver\ncreated: 2026-05-01\nloop_pass: 1\nloop_phase: fix"
        in (repo.root / ".deft/seen.md").read_text()
    )
    assert front() == ["status: in-review # set by the driver", "loop_pass: 0", "loop_phase: done"]
    assert [each[1] for each in calls(repo)] == ["build", "review", "review", "fix", "review"]
    assert len(repo.json("scope:proof", "basket")["criteria"]) == 3
    repo.ok("evidence:run", "basket", "--item=1", "--item=2", "--item=3", "--", "true")
    text = path.read_bytes()
    path.write_bytes(text.replace(b"loop_phase: done", b"loop_phase: store passwords as text"))
    repo.refused("scope:complete", "basket")
    path.write_bytes(text.replace(b"in-review", b"shipped"))
    repo.ok("scope:complete", "basket")  # the review is still of the work as it stands
