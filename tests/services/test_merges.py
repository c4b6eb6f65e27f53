"""A merge loses nothing, and invents nothing."""

import pytest

from tests.support.branches import STARTED, add_criterion, findings, finish, guard, narrate, pull


def test_edits_that_cross_twice_are_all_kept(repo):
    scopes = [repo.create(f"Scope {number}") for number in range(12)]  # the order of the events' hashes matters
    repo.commit()
    clone = repo.clone("clone")

    def edit_all(world, key):
        for name in scopes:
            narrate(world, name, key)
        world.ok("ledger:record")

    edit_all(repo, "A1")
    edit_all(clone, "B1")
    pull(repo, clone)
    edit_all(clone, "B2")
    pull(clone, repo)
    edit_all(repo, "A2")
    pull(repo, clone)
    for world in (repo, repo.clone("fresh")):
        assert [sorted(world.plan(name)["narratives"]) for name in scopes] == [["A1", "A2", "B1", "B2"]] * 12
        assert (world.states(), world.json("ledger:conflicts")) == ([], [])
    assert {tuple(repo.types(name)) for name in scopes} == {("scope.created", *["scope.edited"] * 4)}


@pytest.mark.parametrize("how", ["--no-rebase", "--rebase"])
def test_pulling_a_completion_over_ones_own_edits_records_nothing(repo, how):
    name = repo.create("Work", "It works", then=STARTED)
    start = repo.commit()
    clone = repo.clone("clone")
    narrate(repo, name, "A1")
    finish(repo, name)
    narrate(clone, name, "B1")
    clone.ok("ledger:record")
    pull(repo, clone)
    narrate(clone, name, "B2")
    clone.ok("ledger:record")
    authored = {path.name for world in (repo, clone) for path in world.event_files()}
    pull(clone, repo, how)
    assert {path.name for path in clone.event_files()} == authored
    assert (clone.plan(name)["status"], sorted(clone.plan(name)["narratives"])) == ("completed", ["A1", "B1", "B2"])
    assert ("gate-bypassed" in findings(clone), guard(clone, start), clone.states()) == (False, [], [])


def resolve_before_the_merge_commit(world, other, name, side):
    for each in (world, other):
        each.commit()
    world.pull(other, check=False)
    world.ok("ledger:rebuild")
    [conflict] = world.json("ledger:conflicts")
    kept = conflict["sides"][side]
    resolved = world.json("ledger:resolve", name, "--keep", kept["id"])
    world.commit()
    return kept, resolved


@pytest.mark.parametrize("side", [0, 1])
def test_two_scopes_of_one_title_survive_a_resolution_inside_the_merge(repo, clock, side):
    clone = repo.clone("clone")
    [name] = {repo.create("Same", "Ours"), clone.create("Same", "Theirs")}
    _, resolved = resolve_before_the_merge_commit(repo, clone, name, side)
    for world in (repo, repo.clone("fresh")):
        items = [world.plan(each)["items"] for each in (name, *resolved["renamed"])]
        assert (sorted(item["title"] for [item] in items), world.states()) == (["Ours", "Theirs"], [])


@pytest.mark.parametrize("side", [0, 1])
def test_the_chosen_title_survives_a_resolution_inside_the_merge(repo, side):
    name = repo.create("Work")
    repo.commit()
    clone = repo.clone("clone")
    for world, title in ((repo, "Ours"), (clone, "Theirs")):
        world.edit(name, title=title)
        world.ok("ledger:record")
    kept, _ = resolve_before_the_merge_commit(repo, clone, name, side)
    assert (repo.plan(name)["title"], repo.json("ledger:conflicts"), repo.states()) == (kept["title"], [], [])


@pytest.mark.parametrize("deleted", ["Ours", "Theirs"])
def test_deleting_an_item_that_a_merge_brought_is_an_edit(repo, deleted):
    name = repo.create("Work", "It works")
    repo.commit()
    clone = repo.clone("clone")
    for world, title in ((repo, "Ours"), (clone, "Theirs")):
        add_criterion(world, name, title)
        world.ok("ledger:record")
    pull(repo, clone)
    repo.edit(name, items=[item for item in repo.plan(name)["items"] if item["title"] != deleted])
    assert repo.states() == [("edited", name)]
    repo.ok("scope:promote", name)
    assert {item["title"] for item in repo.plan(name)["items"]} == {"It works", "Ours", "Theirs"} - {deleted}


def test_a_criterion_added_beside_a_completion_fails_the_guard_until_it_is_met(repo):
    name = repo.create("Work", "It works", then=STARTED)
    repo.commit()
    clone = repo.clone("clone")
    finish(clone, name)
    add_criterion(repo, name, "It is quick")
    repo.ok("ledger:record")
    main = repo.commit()
    pull(clone, repo)
    for world in (clone, clone.clone("fresh")):
        [error] = guard(world, main)
        assert ("never met" in error["message"], "--item 2" in error["fix"]) == (True, True)
    assert clone.refused("scope:complete", name)["code"] == "evidence-missing"
    clone.ok("evidence:record", name, "--item=2", "--kind=test", "--pointer=p")
    clone.ok("scope:complete", name)
    assert guard(clone, main) == []


@pytest.mark.parametrize("attempt", range(4))  # the order of the events' hashes matters
def test_choosing_a_completion_beside_a_new_criterion_leaves_no_finding_once_it_is_met(repo, attempt):
    name = repo.create("Work", "It works", then=["promote"])
    base, clone = repo.commit(), repo.clone("clone")
    repo.ok("scope:activate", name, "--actor=ann")
    finish(repo, name)
    completion = repo.json("scope:show", name)["events"][-1]["id"]
    add_criterion(clone, name, "It is fast")
    clone.ok("scope:activate", name, "--actor=bob")
    pull(repo, clone)
    repo.ok("ledger:resolve", name, "--keep", completion)
    assert guard(repo, base)
    finish(repo, name)
    assert (guard(repo, base), "gate-bypassed" in findings(repo)) == ([], False)


def test_a_change_that_git_merges_into_a_similar_brief_goes_to_its_own(repo, clock):
    first, second = repo.create("Story a", "It works"), repo.create("Story b", "It works")
    repo.commit()
    clone = repo.clone("clone")
    renamed = repo.json("scope:rename", second, "better")["name"]
    repo.edit(first, narratives={f"Note {number}": "A long text. " * 9 for number in range(9)})
    repo.ok("scope:promote", first)
    clone.edit(first, lambda plan: plan["items"].append({"title": "It is fast", "status": "pending"}))
    clone.ok("ledger:record")
    for each in (repo, clone):
        each.commit()
    repo.pull(clone, check=False)
    repo.git(
        "checkout", "HEAD", "--", "xbrief"
    )  # which pair git picks depends on its version, so its slip is made here
    repo.git("rm", "--quiet", "--force", "--ignore-unmatch", f"xbrief/proposed/{first}.xbrief.json")
    add_criterion(repo, renamed, "It is fast")
    repo.commit()
    before = repo.event_files()
    assert f"Git put a change to {first}" in repo.ok("ledger:rebuild").err
    assert [len(repo.plan(each)["items"]) for each in (first, renamed)] == [2, 1]
    assert repo.event_files() == before


@pytest.mark.parametrize("attempt", range(4))  # the order of the events' hashes matters
def test_a_link_follows_the_side_that_took_its_scope_further(repo, attempt):
    epic = repo.create("Epic")
    story = repo.child(epic, "Story", "It works")
    repo.commit()
    clone = repo.clone("clone")
    clone.ok("scope:promote", story)
    for verb in STARTED:
        repo.ok(f"scope:{verb}", story)
    pull(repo, clone)
    assert [each["uri"] for each in repo.plan(epic)["references"]] == [f"active/{story}.xbrief.json"]


def test_an_unrecorded_edit_survives_a_stash_that_git_cannot_apply(repo):
    name = repo.create("Work", "It works")
    repo.commit()
    repo.ok("scope:cancel", name)
    repo.edit(name, narratives={f"Note {number}": "So long that git sees no move. " * 9 for number in range(9)})
    repo.git("add", "-A")
    repo.git("stash")
    repo.edit(name, tags=["later"])
    repo.ok("ledger:record")
    repo.commit()
    repo.git("stash", "pop", check=False)
    repo.ok("ledger:rebuild")
    assert (len(repo.plan(name)["narratives"]), repo.plan(name)["tags"]) == (9, ["later"])


def test_a_rebase_does_not_bring_back_what_main_has_had_and_deleted(repo):
    name = repo.create("Work")
    repo.commit()
    first, second = repo.worktree("first"), repo.worktree("second")
    narrate(first, name, "Note")
    first.ok("ledger:record")
    first.commit()
    second.git("merge", "--squash", "first")
    second.put("code.py", "pass")
    second.commit()
    repo.git("merge", "first")
    repo.edit(name, narratives={})
    repo.ok("ledger:record")
    repo.commit()
    second.git("rebase", "main")
    assert second.plan(name)["narratives"] == {"Note": "Text"}
    assert (second.json("ledger:rebuild")["recorded"], second.plan(name)["narratives"]) == ([], {})


@pytest.mark.parametrize("how", ["rebase", "merge"])
def test_an_edit_that_was_committed_unrecorded_is_recorded_after_git_combines_it(repo, how):
    name = repo.create("Work")
    repo.commit()
    other = repo.worktree("other")
    narrate(other, name, "Note")
    other.commit()
    repo.edit(name, tags=["later"])
    repo.ok("ledger:record")
    repo.commit()
    other.git("-c", "core.editor=true", how, "main")
    other.ok("ledger:rebuild")
    assert (other.plan(name)["narratives"], other.plan(name)["tags"]) == ({"Note": "Text"}, ["later"])


def test_an_unrecorded_edit_does_not_replace_the_other_side_where_git_keeps_both_files(repo):
    name = repo.create("Work")
    repo.commit()
    clone = repo.clone("clone")
    notes = {f"Note {number}": "So long that git sees no move. " * 9 for number in range(9)}
    clone.edit(name, narratives=notes)
    clone.ok("scope:promote", name)
    repo.ok("scope:cancel", name)
    repo.edit(name, tags=[f"{number} is another long text" * 9 for number in range(9)])
    pull(repo, clone)
    assert (repo.plan(name)["narratives"], len(repo.plan(name)["tags"])) == (notes, 9)


@pytest.mark.parametrize("is_committed", [False, True])
def test_an_item_that_is_repeated_by_hand_after_a_merge_is_an_edit(repo, is_committed):
    name = repo.create("Work", "Run the drill")
    repo.commit()
    clone = repo.clone("clone")
    for world in (repo, clone):
        narrate(world, name, world.root.name)
        world.ok("ledger:record")
    pull(repo, clone)
    add_criterion(repo, name, "Run the drill")
    if is_committed:
        repo.commit()
    repo.ok("scope:promote", name)
    assert [item["title"] for item in repo.plan(name)["items"]] == ["Run the drill"] * 2


@pytest.mark.parametrize("kept", ["completed", "cancelled"])
@pytest.mark.parametrize("later_moves", [0, 3])
def test_a_link_follows_the_ending_that_a_resolution_keeps(repo, kept, later_moves):
    epic = repo.create("Epic")
    story, other = (repo.child(epic, title, "It works") for title in ("Story", "Other"))
    for verb in STARTED:
        repo.ok(f"scope:{verb}", story)
    repo.commit()
    clone = repo.clone("clone")
    finish(repo, story)
    clone.ok("scope:cancel", story)
    pull(repo, clone)
    [side] = (each for each in repo.json("ledger:conflicts")[0]["sides"] if each["status"] == kept)
    repo.ok("ledger:resolve", story, "--keep", side["id"])
    for verb in ("promote", "activate", "cancel")[:later_moves]:
        clone.ok(f"scope:{verb}", other)
    if later_moves:
        pull(repo, clone)
    assert repo.plan(epic)["references"][0]["uri"] == f"{kept}/{story}.xbrief.json"


def test_a_brief_that_an_earlier_merge_made_is_no_edit_once_later_events_arrive(repo):
    name = repo.create("Work", "It works", then=["promote"])
    repo.commit()
    clone = repo.clone("clone")
    narrate(clone, name, "Theirs")
    clone.ok("ledger:record")
    repo.ok("scope:activate", name)
    pull(repo, clone)
    narrate(clone, name, "Later")
    clone.ok("ledger:record")
    lead = repo.clone("lead")
    pull(lead, clone)
    finish(lead, name)
    lead.commit()
    repo.git("fetch", lead.root, "main")
    repo.git("checkout", "FETCH_HEAD", "--", ".xledger", "xbrief")  # as git does if it sees no move
    assert repo.json("ledger:rebuild")["recorded"] == []
    assert repo.file(name).parent.name == "completed"


@pytest.mark.parametrize(("title", "expected"), [("Second thought", []), ("It works", ["criteria-weakened"])])
def test_a_proposals_edit_beside_its_promotion_weakens_only_what_was_promoted(repo, title, expected):
    name = repo.create("Work", "It works")
    repo.commit()
    clone = repo.clone("clone")
    repo.ok("scope:promote", name)
    add_criterion(clone, name, "Second thought")
    clone.ok("ledger:record")
    clone.edit(name, lambda plan: plan.update(items=[each for each in plan["items"] if each["title"] != title]))
    clone.ok("ledger:record")
    pull(repo, clone)
    assert findings(repo) == expected


def test_a_slip_of_git_in_one_pick_is_no_edit_when_a_later_pick_stops(repo):
    first, second = (repo.create(title, "It works") for title in ("Story a", "Story b"))
    shared = {f"Part {number}": "It is slow" for number in range(9)}
    for name in (first, second):
        repo.edit(name, narratives=shared)
    for verb in STARTED:
        repo.ok(f"scope:{verb}", first)
    repo.commit()
    clone = repo.clone("clone")
    narrate(clone, first, "Note")
    clone.edit(first, metadata={"size": "small"})  # on the lines that a completion adds, so that git stops there
    clone.ok("ledger:record")
    # The second brief comes to look more like the first one did than the first itself does, so git pairs those two.
    for verb in STARTED:
        repo.ok(f"scope:{verb}", second)
    repo.edit(first, tags=[f"a-long-tag-{number}" for number in range(30)])
    finish(repo, first)
    repo.commit()
    finish(repo, second)
    pull(repo, clone, "--rebase")
    assert ["Note" in repo.plan(each)["narratives"] for each in (first, second)] == [True, False]


@pytest.mark.parametrize("keeps_late_work", [False, True])
@pytest.mark.parametrize("late_key", ["Late", "Early"])
def test_late_work_on_a_scope_that_lost_its_name_loses_no_earlier_edit(repo, clock, late_key, keeps_late_work):
    def resolve(world, text):
        [conflict] = world.json("ledger:conflicts")
        [side] = (each["id"] for each in conflict["sides"] if text in each["values"].values())
        world.ok("ledger:resolve", name, f"--keep={side}")
        world.commit()

    repo.commit()
    rival = repo.clone("rival")
    name = repo.create("Idea", "Ours works")
    repo.commit()
    late = repo.clone("late")
    rival.create("Idea", "Theirs works")
    repo.edit(name, lambda plan: plan.update(narratives={"Early": "The early text"}))
    late.edit(name, lambda plan: plan.update(narratives={late_key: "The late text"}))
    for world in (repo, late):
        world.ok("ledger:record")
    pull(repo, rival)
    resolve(repo, "Theirs works")
    pull(late, repo)
    resolve(late, "Ours works" if keeps_late_work else "Theirs works")
    briefs = [each.read_text("utf-8") for each in late.root.glob("xbrief/proposed/*.json")]
    held = sorted((("The early text" in each), ("The late text" in each)) for each in briefs)
    ours = [(True, True)] if late_key == "Late" else [(False, True), (True, False)]  # rival texts stay in two scopes
    assert held == [(False, False), *ours]


def test_the_same_undo_on_two_branches_does_not_outlast_a_later_removal(repo):
    name = repo.create("Work")
    repo.ok("scope:remove", name, "--reason=Not wanted")
    repo.commit()
    clone = repo.clone("clone")
    for world in (repo, clone):
        world.ok("scope:undo", name, f"--actor={world.root.name}")
    repo.ok("scope:remove", name, "--reason=Still not wanted")
    pull(clone, repo)
    assert (clone.json("scope:list"), clone.states()) == ([], [])
