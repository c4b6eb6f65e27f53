"""However git is set up, and wherever xledger is started from, the answers are the same. If git fails, a gate does."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support.delivering import story
from tests.support.world import XLEDGER, World, posix_only

pytestmark = posix_only

AWKWARD = """
    color.ui=always color.diff=always color.grep=always color.status=always core.quotePath=true core.abbrev=4
    core.pager=false diff.renames=copies diff.noprefix=true diff.relative=true diff.external=false diff.orderFile=none
    diff.autoRefreshIndex=false diff.ignoreSubmodules=all diff.algorithm=patience format.pretty=oneline grep.column=true
    grep.fullName=true grep.lineNumber=true grep.patternType=perl i18n.logOutputEncoding=UTF-16 log.decorate=full
    log.diffMerges=combined log.follow=true log.showRoot=false log.showSignature=true log.date=relative merge.ff=only
    merge.verifySignatures=true status.branch=true status.short=true status.showUntrackedFiles=no submodule.recurse=true
    commit.gpgSign=true tag.sort=-version:refname
"""
VERBS = (
    ("check",),
    ("check", "--no-run"),
    ("verify:branch",),
    ("verify:completed-write-guard", "--base-ref=main"),
    ("verify:completed-tracked", "--tip=HEAD"),
    ("verify:lifecycle-visible",),
    ("verify:judgment-gates", "--base-ref=main"),
    ("verify:hotfix",),
    ("pr:check-closing-keywords", "--from-git-range=v1..HEAD"),
    ("verify:story-ready", "second"),
    ("release:notes", "v1", "main"),
    ("roadmap:archive", "--only", "agents/roadmaps/plan.md", "--dry-run"),
    ("scope:proof", "first"),
    ("scope:proof", "third"),
    ("scope:list",),
    ("status",),
)


@pytest.fixture
def app(empty):
    """A project in a subfolder. It has a merged story, and a branch that is behind main and has dropped a brief."""
    empty.git("init")
    app = World(empty.root / "app")
    app.ok("init", "--project-root=.")
    app.put("agents/roadmaps/plan.md", "## Phase 1\n- [x] One\n")
    app.put("docs/a.md", "")
    app.put("README.md", "See [the plan](agents/roadmaps/plan.md), café.\n")
    for title in ("Second", "Dropped"):
        app.create(title, "It works", then=["promote", "activate"])
    app.ok("ledger:record")
    empty.commit()
    empty.git("tag", "v1")
    story(app, "First")
    empty.git("switch", "main")
    empty.git("merge", "--no-ff", "--message=Merge the first", "first")
    app.put("infra/é.tf", "one\n")
    story(app, "Third")
    empty.git("switch", "main")
    empty.put("elsewhere/later.txt", "")
    empty.commit()
    empty.git("switch", "third")
    return app


def answers(world, verbs=VERBS):
    """The first `check` reads everything, and a second only what has changed."""
    world.sql("DELETE FROM memos WHERE key = 'sound'")
    return {args: (result.code, result.out) for args in verbs for result in [world.run(*args, "--json")]}


def test_awkward_settings_change_no_answer(app, monkeypatch):
    def from_git(name):
        clone = World(World(app.root.parent).clone(name).root / "app")
        shutil.rmtree(clone.root / ".xledger")
        return clone.json("init", "--from-git")["reconstructed"]

    expected, history = answers(app), from_git("plain")
    assert [args for args, (code, _) in expected.items() if code] == [], expected
    os.utime(app.root / "README.md", (1, 1))
    settings = " ".join("'{}'='{}'".format(*each.split("=")) for each in AWKWARD.split())
    monkeypatch.setenv("GIT_CONFIG_PARAMETERS", settings)
    monkeypatch.setenv("GIT_EXTERNAL_DIFF", "false")
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    assert (answers(app), from_git("awkward")) == (expected, history)
    app.ok("roadmap:archive", "--only", "agents/roadmaps/plan.md")
    assert "archive/plan.md" in (app.root / "README.md").read_text("utf-8")


def test_a_hook_of_a_linked_worktree_gets_the_same_answers(app):
    top = World(app.root.parent)
    there = World(top.worktree("linked", "third").root / "app")
    there.file(there.json("scope:show", "dropped")["name"]).unlink()
    verbs = [("verify:completed-write-guard", "--base-ref=main"), ("verify:judgment-gates",), ("check", "--no-run")]
    lines = [f"{XLEDGER} {' '.join(args)} --json > {top.root.parent}/answer-{n}" for n, args in enumerate(verbs)]
    top.put(".git/hooks/pre-commit", "\n".join(["#!/bin/sh", "cd app", *lines, "exit 1\n"])).chmod(0o755)
    subprocess.run(["git", "commit", "--all", "--message=Drop it"], cwd=there.root, capture_output=True)
    in_hook = [(top.root.parent / f"answer-{n}").read_text("utf-8") for n in range(len(verbs))]
    assert in_hook == [out for _, out in answers(there, verbs).values()]
    assert json.loads(in_hook[0])["ok"] is False


def test_a_users_command_is_not_pointed_at_the_repository_of_the_hook(repo, monkeypatch):
    name = repo.create("Work", "It works", then=["promote", "activate"])
    monkeypatch.setenv("GIT_DIR", str(repo.root / ".git"))
    repo.ok("evidence:run", name, "--item=1", "--", "sh", "-c", 'test -z "$GIT_DIR"')


def test_a_sparse_checkout_gets_the_same_answers_or_is_told_what_to_add(app):
    verbs = [each for each in VERBS if each[0] != "roadmap:archive"]
    expected = answers(app, verbs)
    app.git("-C", "..", "sparse-checkout", "set", "app/docs")
    refusal = app.refused("scope:list", "--project-root=.", exit_code=2)
    assert refusal["code"] == "sparse-checkout"
    subprocess.run(refusal["fix"], shell=True, check=True)
    assert ((app.root / "infra").exists(), answers(app, verbs)) == (False, expected)


@pytest.mark.parametrize("how", ["dubious ownership", "a broken config", "no git", "a damaged object"])
def test_where_git_fails_a_gate_fails(app, monkeypatch, how):
    gates = [("check",), ("verify:completed-write-guard", "--base-ref=main"), ("verify:judgment-gates", "--enforce")]
    gates += [("verify:hotfix",)]
    if how == "a damaged object":
        blob = app.git("rev-parse", "main:./xbrief/PROJECT-DEFINITION.xbrief.json")
        damaged = app.root.parent / ".git/objects" / blob[:2] / blob[2:]
        damaged.unlink()
        damaged.write_bytes(b"Damaged")
        gates = [("check",), ("verify:hotfix",)]
    else:
        app.git("switch", "main")
        variable = {"dubious ownership": "GIT_TEST_ASSUME_DIFFERENT_OWNER", "a broken config": "GIT_CONFIG_PARAMETERS"}
        monkeypatch.setenv(variable.get(how, "PATH"), "1")
        gates += [("verify:completed-tracked", "--tip=main"), ("verify:lifecycle-visible", "--enforce")]
        assert app.refused("verify:branch")["code"] == "default-branch"
        app.create("Still works", then=["promote", "activate"])
    assert {args: app.refused(*args, exit_code=2)["code"] for args in gates} == dict.fromkeys(gates, "git-failed")
