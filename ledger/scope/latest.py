"""How much of a scope's work in other branches a verb builds on."""

from xledger.ledger.scope import events
from xledger.ledger.scope.state import Scope
from xledger.ledger.store.event import Heads
from xledger.ledger.store.stream import Stream


def latest(stream: Stream[Scope], here: Heads) -> Heads:
    """The point that a verb starts from, given the point that its checkout has reached.

    It is all of the stream, but for what is better left to the merge: links to files that have moved only on another
    branch, a new name, and a rival wording that would stop the verb although nobody has taken or ended the work.
    """
    reached = stream.ancestry(here)
    unreached = (event for event in stream if event.id not in reached)
    elsewhere = [event for event in unreached if not events.is_link_update(stream.subject.payload(event))]
    heads = stream.heads_of([*here, *(event.id for event in elsewhere)])
    ours, everyone = stream.at(here), stream.at(heads)
    if ours is None:
        return heads
    if any(event.type == events.NameRetired.TYPE for event in elsewhere):
        return here
    is_rivalled = everyone and everyone.conflicts and (everyone.status, everyone.holder) == (ours.status, ours.holder)
    is_about_the_work = everyone and any(each.field in ("holder", "status") for each in everyone.conflicts)
    return here if is_rivalled and not is_about_the_work else heads
