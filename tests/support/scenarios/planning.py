"""A lead's verbs."""

from tests.support.scenarios.stage import RATE_LIMIT, prepares
from tests.support.serving import serving
from tests.support.world import Result


@prepares("scope:edit")
def edit(stage):
    stage.scope()
    stage.example(shows="fields")
    stage.see("item-not-found", "rate-limit --remove-item 9")


@prepares("scope:comment")
def comment(stage):
    stage.scope()
    stage.example()
    stage.see("scope-not-found", "nothing Hello")


@prepares("scope:requeue")
def requeue(stage):
    stage.scope("running")
    stage.example()
    stage.do("scope:activate rate-limit --actor ann")
    stage.see("holder-live", "rate-limit --reason Mine")


@prepares("scope:tree")
def tree(stage):
    stage.child(stage.scope(), "Lock-out")
    stage.example(shows="scopes")


@prepares("attention")
def attention(stage):
    stage.scope("blocked")
    stage.review(RATE_LIMIT, "api|a.py|Wrong")
    stage.example(shows="items")


@prepares("serve")
def serve(stage):
    words = stage.example_words()
    with serving(stage, *words[1:], "--json") as server:
        assert server.view("now")["active"] == []
        stage.see("port-unusable", "--port", server.host.partition(":")[2])
    result = Result(server.process.returncode, server.first_line, "")
    stage.keep_example(words, result, "address")
    stage.keep("example", result)
