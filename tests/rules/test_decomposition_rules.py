"""Which stories of a draft may become children of a scope, with no storage."""

from tests.support.given import adopted, given, refusal
from xledger.ledger.formats.decomposition import Story
from xledger.ledger.scope.decomposition import stories_to_create

OTHER_SCOPES = {"basket": given(adopted(), name="2026-01-01-basket").state}


def story(name, *needs):
    return Story(id=name, title=name, acceptance="It works", depends_on=list(needs))


def to_create(*stories, status="proposed", children=frozenset()):
    return [each.id for each in stories_to_create(given(adopted(status)).state, stories, children, OTHER_SCOPES.get)]


def test_a_story_that_is_a_child_already_is_not_created_again():
    assert to_create(story("basket"), story("pay"), children={"basket"}) == ["pay"]


def test_a_story_may_not_take_the_id_of_another_scope():
    assert refusal(to_create, story("basket")).code == "bad-draft"


def test_a_story_depends_only_on_the_draft_or_on_existing_scopes():
    assert to_create(story("pay", "basket"), story("ship", "pay")) == ["pay", "ship"]
    assert refusal(to_create, story("pay", "nothing")).code == "bad-draft"


def test_work_that_has_ended_is_not_split():
    assert refusal(to_create, story("pay"), status="completed").code == "wrong-folder"
