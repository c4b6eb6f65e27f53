"""Every verb's `--help` example runs, and succeeds, in a project prepared for it."""

import shlex

import click
import pytest

from tests.support.scenarios.running import record_of
from xledger.commands.cli.main import xledger
from xledger.ledger.lifecycle import GATES

VERBS = xledger.list_commands(click.Context(xledger))


@pytest.mark.parametrize("verb", VERBS)
def test_the_example_succeeds_and_has_something_to_do(request, verb):
    record = record_of(verb, request)
    printed, answer = record["example"], record["scenarios"]["example"]
    told = f"xledger {shlex.join(printed['words'])}\n{printed['err']}{printed['out']}\nWith --json: {answer}"

    assert (printed["code"], answer["exit_code"]) == (0, 0), told
    assert "No-op" not in printed["out"], told
    assert answer["json"], told
    if printed["shows"]:
        assert answer["json"][printed["shows"]], told
    if "changed" in answer["json"] and "--check" not in printed["words"]:
        assert answer["json"]["changed"], told
    if "Type mint" in printed["err"]:  # the fixture `person` does without --confirm, but a real person cannot
        assert "--confirm" in printed["words"], told


@pytest.mark.parametrize("verb", [each for each in VERBS if each in GATES])
def test_the_verb_asks_its_own_row_of_the_gate_table(request, verb):
    asked = record_of(verb, request)["asked"]
    assert ["require_caller", verb] in asked
    # Opening a write asks only about the person and the lease. The other gates need the service to name the scope.
    assert ["require_state", verb] in asked or set(GATES[verb]) <= {"person", "lease"}
