"""Finding what hides the lifecycle folders or the event files from git in this clone."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services.results import Check
from xledger.commands.work.replication.checkout_events import has_folder
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, split_name
from xledger.ledger.store.event_files import FOLDER, path_of

_MAX_PROBES = 200


def hidden(checkout: Checkout) -> Iterator[Check]:
    if checkout.repository is None:
        return
    folders = [f"{top}/{folder}" for top in LAYOUTS if checkout.stat(top) for folder in FOLDERS]
    names = _probes(checkout, folders)
    probes = [f"{folder}/{name}" for folder in folders for name in names] + [path_of("0" * 32)] * has_folder(checkout)
    stdin = b"".join(os.fsencode(probe) + b"\0" for probe in probes)
    fields = (git.ask(checkout, "check-ignore", "-v", "-z", "--no-index", "--stdin", stdin=stdin) or b"").split(b"\0")
    matches = (map(os.fsdecode, fields[at : at + 4]) for at in range(0, len(fields) - 1, 4))
    rules = {(source, line, rule): path for source, line, rule, path in matches if not rule.startswith("!")}
    for (source, line, rule), path in rules.items():
        yield Check("visibility", "warning", f"the rule {rule} hides {path}", f"Remove line {line} of {source}.")
    for entry in git.paths(checkout, "ls-files", "-v", "-z", "--", *folders, FOLDER):
        if entry[0] == "S" or entry[0].islower():
            flag = "skip-worktree" if entry[0] in "Ss" else "assume-unchanged"
            fix = shlex.join(["git", "update-index", f"--no-{flag}", entry[2:]])
            yield Check("visibility", "warning", f"{entry[2:]} is marked {flag}", fix)


def _probes(checkout: Checkout, folders: list[str]) -> list[str]:
    """Brief names to try: a plain one, and one made to fit each ignore rule, such as `2026-06-*`."""
    assert checkout.repository is not None
    config = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    sources = [
        git.line(checkout, "config", "--path", "core.excludesFile") or os.path.join(config, "git", "ignore"),
        os.path.join(checkout.repository.common, "info", "exclude"),
        *(os.path.join(folder, ".gitignore") for folder in (checkout.repository.top, ".", *LAYOUTS, *folders)),
    ]
    stems = {"2026-01-01-probe": None}
    for source in sources:
        with suppress(OSError), open(checkout.full(source), encoding="utf-8-sig", errors="replace") as file:
            for rule in (line.strip().rpartition("/")[2] for line in file):
                name = re.sub(r"\[(.).*?\]", r"\1", rule.removesuffix(".json")).replace("?", "0").replace("*", "x")
                if name[:1].isdecimal() or "brief" in name or name.startswith("x-"):
                    stems[(split_name(f"{name}.json") or (name,))[0]] = None
    return [f"{stem}.{suffix}.json" for stem in list(stems)[:_MAX_PROBES] for suffix in LAYOUTS]
