"""List what a release offers to scripts: `python -m tests.lasting.interface NAME` writes interfaces/NAME.json.

A list is never changed. A release that adds a verb, a flag or a JSON key writes another.
"""

import inspect
import json
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import click
import pytest

import xledger as package
from tests.support.scenarios.running import record_path
from xledger.commands.cli.main import xledger

FOLDER = Path(__file__).with_name("interfaces")

KEYED_BY_DATA = {
    "ledger:audit": r"error\.files",
    "ledger:conflicts": r"\[\]\.sides\[\]\.values",
    "ledger:import": "refused",
    "ledger:verify": r"error\.files",
    "roadmap:progress": "outside_phases",
    "value:show": r"byEvent|phases|steps|gates\.refusals|ceremonyCost\.recoveryTierDistribution",
    "verify:completed-tracked": r"error\.unlanded",
}
"""For each verb, the objects whose keys are names, paths or ids. Those keys are listed as `*`."""

NOT_ENTERED = {
    "ledger:log": r"\[\]\.data\.[^.]+",
    "ledger:schema": r"(.*\.)?(properties\.[^.]+|\$defs)",
    "scope:show": "brief",
}
"""For each verb, the values that are the user's own, or stored as they came, or pydantic's way to spell a type."""

_HELP_TEXT = {"ledger:schema": r"(.*\.)?description"}
_JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number", float: "number"}
_WIDTH = 160


def verbs():
    return xledger.list_commands(click.Context(xledger))


def aliases():
    """Completion is the one place that gives every name."""
    context = click.Context(xledger)
    names = sorted({item.value for item in xledger.shell_complete(context, "")}.difference(verbs()))
    return {name: xledger.get_command(context, name).name for name in names}


def command_line(verb=None):
    """The flags and arguments of a verb, or of `xledger` itself."""
    context = click.Context(xledger, **xledger.context_settings)
    command = xledger.get_command(context, verb) if verb else xledger
    params = command.get_params(click.Context(command, context))
    flags = {
        spelling: _parameter(param) | {"takes_value": not (param.is_flag or param.count), "spellings": sorted(alike)}
        for param in params
        if isinstance(param, click.Option)
        for alike in (param.opts, param.secondary_opts)
        for spelling in alike
    }
    arguments = (param for param in params if isinstance(param, click.Argument))
    return {
        "flags": dict(sorted(flags.items())),
        "arguments": {str(position): _parameter(param) for position, param in enumerate(arguments, 1)},
    }


def _parameter(param):
    return {
        "required": param.required,
        "repeatable": param.multiple or param.nargs == -1,
        "choices": sorted(param.type.choices) if isinstance(param.type, click.Choice) else "any",
        "variables": [param.envvar] if isinstance(param.envvar, str) else sorted(param.envvar or ()),
    }


def scenarios(verb, record):
    return {
        name: {"exit_code": answer["exit_code"], **_shape(verb, answer["json"])}
        for name, answer in sorted(record["scenarios"].items())
    }


def _shape(verb, document):
    """Each key's path with its JSON type, or None if it was only null, and the values of the keys named `code`."""
    types, codes = defaultdict(set), set()

    def is_in(table, path):
        return verb in table and re.fullmatch(table[verb], path)

    def visit(path, value):
        if is_in(_HELP_TEXT, path):
            return
        types[path or "."].update([] if value is None else [_JSON_TYPES[type(value)]])
        if is_in(NOT_ENTERED, path):
            return
        if isinstance(value, list):
            for each in value:
                visit(f"{path}[]", each)
        elif isinstance(value, dict):
            for key, each in value.items():
                visit(f"{path}.{'*' if is_in(KEYED_BY_DATA, path) else key}".removeprefix("."), each)
        elif path.rpartition(".")[2] == "code" and value:
            codes.add(value)

    visit("", document)
    return {"codes": sorted(codes), "keys": {path: " or ".join(sorted(types[path])) or None for path in sorted(types)}}


def mcp_tools(record):
    return {
        tool["name"]: {"read_only": tool["annotations"]["readOnlyHint"], "input": _undescribed(tool["inputSchema"])}
        for tool in sorted(record["tools"], key=lambda tool: tool["name"])
    }


def _undescribed(schema):
    """An input that is itself called `description` is an object, and stays."""
    if not isinstance(schema, dict):
        return schema
    kept = (key for key in sorted(schema) if key != "description" or isinstance(schema[key], dict))
    return {key: _undescribed(schema[key]) for key in kept}


def public_names():
    return {name: _public(getattr(package, name)) for name in sorted(package.__all__)}


def _public(value):
    if inspect.isclass(value):
        inherited = {*dir(tuple), *dir(Exception)}
        names = {*dir(value), *inspect.get_annotations(value)} - inherited
        return {name: _public(getattr(value, name, None)) for name in sorted(names) if not name.startswith("_")}
    if inspect.isfunction(value):
        parameters = (each for each in inspect.signature(value).parameters.values() if each.name != "self")
        return {
            each.name: {
                "required": each.default is each.empty,
                "position": None if each.kind is each.KEYWORD_ONLY else position,
            }
            for position, each in enumerate(parameters, 1)
        }
    return {}


def breaks(released, today, where=()):
    """What today lacks or has changed, in words. Additions are no break, unless a caller must now supply them."""
    name = " > ".join(where)
    if isinstance(released, dict) and isinstance(today, dict):
        for key, value in released.items():
            if key in today:
                yield from breaks(value, today[key], (*where, key))
            else:
                yield f"{name} > {key} is gone"
        for key in sorted(today.keys() - released.keys()):
            if isinstance(today[key], dict) and today[key].get("required") is True:
                yield f"{name} > {key} is new, and required"
    elif isinstance(released, list) and isinstance(today, list):
        yield from (f"{name} > {each} is gone" for each in released if each not in today)
        if where[-1] == "required":
            yield from (f"{name} > {each} is new" for each in today if each not in released)
    elif where[-1] == "repeatable" and today is True:
        return  # Whoever gives the flag once sees no difference.
    elif where[-1] == "required" and today is False:
        return  # Nor does whoever gives a flag that has become optional.
    elif released is not None and released != today:
        yield f"{name} was {json.dumps(released)}, and is {json.dumps(today)}"


def _text(value, indent=""):
    """JSON with each short object on one line, so that the list can be read."""
    if not isinstance(value, dict) or len(json.dumps(value)) <= _WIDTH:
        return json.dumps(value)
    rows = (f"{indent} {json.dumps(key)}: {_text(each, indent + ' ')}" for key, each in value.items())
    return "{\n" + ",\n".join(rows) + f"\n{indent}}}"


def _records():
    """The scenarios need pytest's fixtures, so the test of the examples runs them."""
    with tempfile.TemporaryDirectory(prefix="xledger-") as scratch:
        test = Path(__file__).parents[1] / "cli/test_examples.py"
        failed = pytest.main([str(test), "--quiet", f"--basetemp={scratch}"])
        if failed or not all(record_path(scratch, verb).exists() for verb in verbs()):
            sys.exit("Nothing was written, since an example failed or was skipped.")
        return {verb: json.loads(record_path(scratch, verb).read_text()) for verb in sorted(verbs())}


if __name__ == "__main__":
    target = FOLDER / f"{sys.argv[1]}.json"
    if target.exists():
        sys.exit(f"{target} exists, and a list is never changed.")
    records = _records()
    interface = {
        "xledger": command_line(),
        "aliases": aliases(),
        "verbs": {verb: command_line(verb) | {"scenarios": scenarios(verb, each)} for verb, each in records.items()},
        "mcp_tools": mcp_tools(records["mcp"]),
        "package": public_names(),
    }
    FOLDER.mkdir(exist_ok=True)
    target.write_bytes(f"{_text(interface)}\n".encode())
    print(f"Wrote {target}")
