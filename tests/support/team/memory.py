"""What the model knows without asking xledger: what the files of a checkout hold, and who did what."""

import json
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

MARKER = re.compile(r"mark\d+x")
FOLDERS = ("proposed", "pending", "active", "completed", "cancelled")
DEFINITION = "PROJECT-DEFINITION"
SUFFIX = ".xbrief.json"


class Brief(NamedTuple):
    name: str
    folder: str
    data: dict

    @property
    def path(self):
        return f"xbrief/{self.folder}/{self.name}{SUFFIX}"

    @property
    def plan(self):
        return self.data["plan"]

    @property
    def markers(self):
        """Clauses that are derived from a criterion repeat its marker, so they do not count."""
        authored = [self.plan["title"], self.plan.get("narratives"), [item["title"] for item in self.plan["items"]]]
        return set(MARKER.findall(str(authored)))

    @property
    def unmet(self):
        return [number for number, item in enumerate(self.plan["items"], 1) if "x-directive/evidence" not in item]


class Event(NamedTuple):
    id: str
    stream: str
    type: str
    command: str
    parents: list
    data: dict
    markers: set
    verb: str
    """The verb that recorded it. The checks go by this, and so need not know the types of events."""
    scope: str | None
    """The scope that the verb was given."""
    desk: object


class Snapshot(NamedTuple):
    briefs: list[Brief]
    definition: dict
    files: frozenset[str]
    """The names of the event files."""
    unreadable: list[str]

    @property
    def markers(self):
        return {marker for brief in self.briefs for marker in brief.markers}


class Edit(NamedTuple):
    scope: str
    replaces: str | None = None
    """The marker that it overwrote or deleted."""


@dataclass
class Change:
    """What was done on a branch since it last landed."""

    scopes: set = field(default_factory=set)
    markers: set = field(default_factory=set)

    def absorb(self, other):
        self.scopes |= other.scopes
        self.markers |= other.markers


def event_files(root):
    with os.scandir(root / ".xledger") as shards:
        return frozenset(f"{each.name}/{name}" for each in shards if each.is_dir() for name in os.listdir(each))


def snapshot(root):
    briefs, unreadable = [], []
    for folder in (*FOLDERS, ""):
        place = root / "xbrief" / folder
        for name in sorted(os.listdir(place)) if place.is_dir() else ():
            if name.endswith(SUFFIX):
                try:
                    briefs.append(Brief(name.removesuffix(SUFFIX), folder, json.loads((place / name).read_bytes())))
                except ValueError:
                    unreadable.append(f"{folder}/{name}")
    definition = next((brief.data for brief in briefs if brief.name == DEFINITION), {})
    return Snapshot([brief for brief in briefs if brief.folder], definition, event_files(root), unreadable)


class Memory:
    def __init__(self):
        self.files, self.edits, self.first_names = {}, {}, {}
        self.landed = set()
        """The markers of every branch that has landed."""
        self.given_up = set()
        """Markers that someone reverted, or resolved a conflict against."""
        self.reverted = set()
        """Those of them that a revert took away."""
        self.may_return = set()
        """Markers that a deletion need not keep away: a revert put them back, or git had them before the ledger."""

    def scope(self, stream):
        """One name for a scope, its reviews and every name that it has had."""
        name = stream.removeprefix("review/")
        return self.first_names.get(name, name)

    def renamed(self, old, new):
        self.first_names[new] = self.scope(old)

    def names(self, scopes):
        return {*scopes, *(name for name, first in self.first_names.items() if first in scopes)}

    def by_scope(self, snapshot):
        """Two clones can create different scopes under one name, so a name can have several briefs."""
        found = defaultdict(list)
        for brief in snapshot.briefs:
            found[self.scope(brief.name)].append(brief)
        return found

    def learn(self, root, files, verb, scope=None, desk=None):
        """Credit the verb with the event files that nobody has seen before, and return their names."""
        new = sorted(files - self.files.keys())
        for name in new:
            lines = (root / ".xledger" / name).read_text("utf-8").splitlines()
            self.files[name] = [_event(line, verb, scope, desk) for line in lines]
        return new

    def events(self, files):
        return [event for name in sorted(files) for event in self.files[name]]

    def scopes_of(self, files, *verbs):
        """The scopes on which these verbs recorded any of the files."""
        return {self.scope(each.scope) for each in self.events(files) if each.verb in verbs}


def _event(line, verb, scope, desk):
    event = json.loads(line)
    envelope = (event["envelope"][key] for key in ("stream", "type", "command", "parents"))
    return Event(event["id"], *envelope, event["data"], set(MARKER.findall(line)), verb, scope, desk)
