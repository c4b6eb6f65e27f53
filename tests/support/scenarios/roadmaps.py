"""Checkbox roadmaps."""

from tests.support.scenarios.stage import prepares

BLOCKED = "Buy the licence <!-- blocked-by: money -->"
BLOCKER = """
## Blockers

### blocker: money
- **Status:** open
- **Owner:** user
- **Class:** 3
- **Question:** May we spend it?
"""


def write(stage, *steps, name="road-to-search", before=""):
    """The steps are 2.1, 2.2 and so on."""
    boxes = "".join(f"- {each}\n" for each in steps)
    text = f"# Roadmap: Search\n\n{before}## Phase 2: Index\n\n{boxes}" + BLOCKER * (BLOCKED in boxes)
    stage.put(f"agents/roadmaps/{name}.md", text)
    stage.do("ledger:record")


@prepares("roadmap:next")
def next_steps(stage):
    stage.see("no roadmap")
    write(stage, "[ ] Build it <!-- verify: true -->", f"[ ] {BLOCKED}")
    stage.example(shows="steps")
    stage.see("roadmap-not-found", "nothing")


@prepares("roadmap:step")
def step(stage):
    write(stage, "[ ] Rank by date", "[ ] Rank by size <!-- verify: false -->")
    stage.example()
    stage.see("reason-needed", "road-to-search 2.2 defer")
    stage.see("verify-failed", "road-to-search 2.2 done")
    stage.see("step-not-found", "road-to-search 9.9 done")
    stage.see("step-ambiguous", "road-to-search rank done")
    write(stage, "[x] Done", name="archive/old")
    stage.see("archived", "agents/roadmaps/archive/old.md 2.1 reopen")


@prepares("roadmap:progress")
def progress(stage):
    write(stage, "[ ] Build it", before="- [ ] Before any phase\n\n")
    stage.see("page-stale", "--check")
    stage.see("writing")
    stage.example(shows="roadmaps")
    stage.see("only listing", "--all")
    stage.do("roadmap:step road-to-search 2.1 done", "roadmap:progress")
    stage.see("not-archived", "--check")


@prepares("roadmap:outcome")
def outcome(stage):
    write(stage, f"[ ] {BLOCKED}")
    stage.example(shows="blockers")
    stage.see("steps-open", "road-to-search complete")
    stage.see("halt-unexplained", "road-to-search halt")
    stage.see("evidence-missing", "road-to-search superseded")
    stage.do("roadmap:step road-to-search 2.1 defer --reason Later")
    stage.see("blocked-step-deferred", "road-to-search complete")
    stage.see("nothing-open", "road-to-search blocked")
    write(stage, "[x] Something else")
    stage.see("deferral-deleted", "road-to-search complete")
    write(stage, "[ ] One <!-- verify: true -->", "[ ] Two", name="other")
    stage.see("work-remains", "other blocked")
    stage.see("evidence-missing, for a step", "other superseded --pr 1 --evidence 2.1=abc")
    write(stage, "[x] One <!-- verify: true -->", "[x] Two", name="other")
    stage.see("closed-by-hand", "other complete")


@prepares("roadmap:archive")
def archive(stage):
    write(stage, "[x] Build it", "[~] Rank by date <!-- deferred: later -->")
    stage.example(shows="archived")
    stage.see("steps-open", "--only road-to-search-carried")
    write(stage, "[ ] One <!-- verify: true -->", name="ticked")
    write(stage, "[x] One <!-- verify: true -->", name="ticked")
    stage.see("one held back", "--all")
    stage.see("closed-by-hand", "--only ticked")
    write(stage, "[x] Build it", f"[~] {BLOCKED} <!-- deferred: later -->", name="costly")
    stage.see("deferral-unresolved", "--only costly --no-carry")
    stage.see("owner-decision", "--only costly")
    write(stage, f"[x] {BLOCKED}", name="unpaid")
    stage.see("blocker-open", "--only unpaid")
    write(stage, "[x] One", "[~] Two <!-- deferred-resolution: carried-to=nowhere -->", name="lost")
    stage.see("resolution-invalid", "--only lost")
