"""What a release offered to scripts still works: its verbs, flags, JSON keys, MCP tools and Python names."""

import json

import pytest

from tests.lasting import interface
from tests.support.scenarios.running import record_of

RELEASES = {path.stem: json.loads(path.read_bytes()) for path in sorted(interface.FOLDER.glob("*.json"))}
each_release = pytest.mark.parametrize("release", RELEASES)


def assert_kept(release, released, today, *where):
    found = list(interface.breaks(released, today, where))
    if found:
        pytest.fail("\n  ".join([f"This breaks what {release} offered:", *found]), pytrace=False)


def test_the_first_release_has_its_list():
    assert "0.1.0" in RELEASES


@pytest.mark.parametrize(("release", "verb"), [(name, verb) for name in RELEASES for verb in RELEASES[name]["verbs"]])
def test_a_verb_keeps_its_flags_exit_codes_and_json_keys(request, release, verb):
    assert verb in interface.verbs(), f"The verb {verb} is gone"
    released = dict(RELEASES[release]["verbs"][verb])
    scenarios = released.pop("scenarios")
    # Flags come first, since a lost one can stop the scenarios from running.
    assert_kept(release, released, interface.command_line(verb), verb)
    assert_kept(release, scenarios, interface.scenarios(verb, record_of(verb, request)), verb, "scenarios")


@each_release
def test_the_command_keeps_its_own_flags_and_its_aliases(release):
    assert_kept(release, RELEASES[release]["xledger"], interface.command_line(), "xledger")
    assert_kept(release, RELEASES[release]["aliases"], interface.aliases(), "aliases")


@each_release
def test_the_mcp_server_keeps_its_tools(request, release):
    assert_kept(release, RELEASES[release]["mcp_tools"], interface.mcp_tools(record_of("mcp", request)), "MCP tools")


@each_release
def test_the_package_keeps_its_public_names(release):
    assert_kept(release, RELEASES[release]["package"], interface.public_names(), "package xledger")


@pytest.mark.parametrize(
    ("released", "today", "told"),
    [
        ({"a": "string"}, {"a": "string", "b": {"required": False}}, []),
        ({"a": None}, {"a": "string"}, []),
        ({"choices": ["x"]}, {"choices": ["x", "y"]}, []),
        ({"repeatable": False}, {"repeatable": True}, []),
        ({"repeatable": True}, {"repeatable": False}, ["verb > repeatable was true, and is false"]),
        ({"a": None}, {}, ["verb > a is gone"]),
        ({"a": "string"}, {"a": None}, ['verb > a was "string", and is null']),
        ({"choices": ["x", "y"]}, {"choices": ["x"]}, ["verb > choices > y is gone"]),
        ({"choices": "any"}, {"choices": ["x"]}, ['verb > choices was "any", and is ["x"]']),
        ({}, {"--new": {"required": True}}, ["verb > --new is new, and required"]),
        ({"required": []}, {"required": ["scope"]}, ["verb > required > scope is new"]),
    ],
)
def test_an_addition_passes_and_a_loss_is_named(released, today, told):
    assert list(interface.breaks(released, today, ("verb",))) == told
