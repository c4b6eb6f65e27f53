"""Importing a backlog that Backlog.md itself has written."""

import os
import subprocess

from tests.support.world import REPOSITORY


def test_a_real_backlog_is_imported_once(empty, tmp_path):
    def backlog(*args):
        program, variables = REPOSITORY / ".tools/node_modules/.bin/backlog", os.environ | {"HOME": str(tmp_path)}
        subprocess.run([program, *args], cwd=empty.root, env=variables, check=True, capture_output=True)

    empty.git("init")
    backlog("init", "Shop", "--defaults", "--integration-mode", "none")
    backlog(
        "task",
        "create",
        "Checkout: 支払い",
        "-d",
        "Pay\n\n## Not a section",
        "-l",
        "shop,ui",
        "--priority",
        "high",
        "-a",
        "@ann",
        "--ac",
        "Totals add up",
        "--ac",
        "It is quick",
        "--notes",
        "Noted",
        "--due-date",
        "2027-03-01",
    )
    backlog(
        "task", "edit", "1", "--check-ac", "2", "--comment", "Mind the gap\nand the step", "--comment-author", "bob"
    )
    backlog("task", "create", "Basket", "-p", "1", "-s", "Done", "--ac", "It holds")
    backlog("task", "create", "Card", "--dep", "task-1.1", "-s", "In Progress")
    backlog("task", "create", "Idea", "--draft")
    backlog("task", "create", "Old")
    backlog("task", "archive", "3")
    empty.ok("init")
    done = empty.json("import", "backlog-md", ".")
    names = {each["id"]: each["name"] for each in done["adopted"]}
    statuses = {each["id"]: each["status"] for each in done["adopted"]}
    assert statuses == {
        "TASK-1": "proposed",
        "TASK-1.1": "completed",
        "TASK-2": "running",
        "DRAFT-1": "draft",
        "TASK-3": "cancelled",
    }
    assert sorted(each["what"].split(",")[0] for each in done["not_carried"]) == [
        "a tick on unfinished work",
        "the field ordinal",
    ]
    epic, [listed] = empty.plan(names["TASK-1"]), empty.json("scope:list", "--tag=shop")
    assert epic["narratives"] == {"Overview": "Pay\n\n## Not a section", "Implementation Notes": "Noted"}
    assert [(each["title"], each["status"]) for each in epic["items"]] == [
        ("Totals add up", "pending"),
        ("It is quick", "pending"),
    ]
    assert [listed[key] for key in ("title", "priority", "assignee")] == ["Checkout: 支払い", "high", "ann"]
    assert listed["due"].startswith("2027-03-0")
    assert empty.plan(names["TASK-2"])["metadata"]["dependencies"] == [names["TASK-1.1"]]
    assert empty.plan(names["TASK-1.1"])["planRef"] == f"proposed/{names['TASK-1']}.xbrief.json"
    [comment] = empty.json("scope:show", "TASK-1")["comments"]
    assert (comment["by"], comment["text"]) == ("bob (backlog-md)", "Mind the gap\nand the step")
    assert empty.json("import", "backlog-md", "backlog")["changed"] is False
    empty.ok("xbrief:validate")
