"""A month in a small shop's project, with something in every view of the page.

`python -m tests.support.showcase FOLDER` makes it. The README's picture is of its first screen.
"""

import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest

from tests.conftest import Clock
from tests.support.world import REPOSITORY, World

EARLIER = (
    "Search the catalogue",
    "Show stock on the product page",
    "Resize product photos",
    "Sign in with a passkey",
    "Rate-limit logins",
    "Export orders as CSV",
    "Cache the category pages",
    "Rotate the API keys",
)
LATER = ("Gift cards", "Save a basket for later", "Translate the shop into German")
PROOF = ("--", "git", "--version")


def make(world):
    with pytest.MonkeyPatch.context() as patch:
        clock, end = Clock(), datetime.now(UTC)
        clock.now = end - timedelta(days=28)
        patch.setattr("xledger.commands.adapters.clock.now", lambda: clock.now)
        world.git("init")
        world.ok("init")
        _earlier_work(world, clock)
        clock.now = end - timedelta(days=3)
        _the_epic(world, clock)
        clock.now = end - timedelta(minutes=12)
        _today(world, clock)
    return world


def _earlier_work(world, clock):
    names = [world.create(title, "It works") for title in EARLIER]
    for number, name in enumerate(names):
        clock.advance(hours=9 + 13 * (number % 4))
        agent = f"--actor=agent:{1 + number % 3}"
        world.ok("scope:promote", name)
        world.ok("scope:activate", name, agent)
        clock.advance(minutes=4 + 37 * number**2)
        world.ok("evidence:run", name, agent, "--item=1", *PROOF)
        world.review(name, flags=["--actor=reviewer", f"--seconds={40 + 9 * number}"])
        world.ok("scope:complete", name, agent)
        world.commit()
        clock.advance(hours=20)
    for title in LATER:
        world.create(title, "It works")
    world.ok(
        "scope:activate", world.create("Move the images to a CDN", "It works", then=["promote"]), "--actor=agent:2"
    )


def _the_epic(world, clock):
    stories = world.json("scope:create", "--from", REPOSITORY / "examples/checkout.md")["stories"]
    world.ok("scope:promote", *(each["name"] for each in stories))
    world.ok("scope:activate", stories[0]["name"], "--actor=agent:1")
    clock.advance(hours=3)
    world.ok(
        "evidence:record",
        stories[0]["name"],
        "--item=1",
        "--kind=test",
        "--pointer=tests/test_basket.py",
        "--actor=agent:1",
    )
    world.ok("scope:complete", stories[0]["name"], "--actor=agent:1")
    world.ok(
        "scope:comment",
        "pay-by-card",
        "Use the provider's sandbox keys.\nThey are in the team's vault.",
        "--actor=lead",
    )
    world.ok("scope:activate", "delivery-address", "--actor=agent:3")
    clock.advance(hours=20)
    world.ok("scope:block", "delivery-address", "--actor=agent:3", "--reason=The postcode service has not sent our key")
    world.ok("scope:edit", "gift-cards", "--assignee=agent:2", "--due=2w", "--tag=shop")
    world.commit()


def _today(world, clock):
    name = world.create("Refund an order", "The money goes back to the card", then=["promote"])
    world.commit()
    gone = world.worktree("refunds")
    gone.ok("scope:activate", name, "--actor=agent:4")
    gone.commit()
    shutil.rmtree(gone.root)
    payments, session = world.worktree("payments"), ("--session-id=payments-session", "--actor=agent:1")
    payments.ok("session:ready", *session)
    payments.ok("scope:activate", "pay-by-card", *session)
    clock.advance(minutes=6)
    payments.review(
        "pay-by-card", "payments|charge.py|A retry after a timeout charges twice", flags=["--actor=reviewer"]
    )
    payments.run("scope:complete", "pay-by-card", *session)
    payments.ok("escalation:file", "--type=question", "--title=Do we take American Express?", *session)


if __name__ == "__main__":
    make(World(sys.argv[1]))
