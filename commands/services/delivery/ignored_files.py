"""Finding what hides the lifecycle folders or the event files from git in this clone."""

import re
import shlex
from collections.abc import Iterator

from xledger.commands.adapters import git_ignore
from xledger.commands.adapters.caller import Caller
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.services import changed_files
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work.replication.checkout_events import has_folder
from xledger.ledger.formats.paths import FOLDERS, LAYOUTS, split_name
from xledger.ledger.store.event_files import FOLDER, path_of

_MAX_SAMPLE_STEMS = 200


@service
def check_visibility(caller: Caller, *, enforce: bool = False) -> list[Check]:
    """Whatever hides a file is a warning, or with `enforce` an error."""
    found = [each._replace(level="error") if enforce else each for each in hidden(caller.checkout)]
    return found or [Check("visibility", "ok", "nothing hides the briefs or the event files from git")]


def hidden(checkout: Checkout) -> Iterator[Check]:
    """A warning for each ignore rule that would hide a brief or an event file, and for each flag in the index."""
    if checkout.repository is None:
        return
    folders = [f"{top}/{folder}" for top in LAYOUTS if checkout.stat(top) for folder in FOLDERS]
    for rule, path in git_ignore.rules_hiding(checkout, _sample_paths(checkout, folders)).items():
        fix = f"Remove line {rule.line} of {rule.source}."
        yield Check("visibility", "warning", f"the rule {rule.pattern} hides {path}", fix)
    watched = tuple(f"{each}/" for each in (*folders, FOLDER))
    for path, flag in (each for each in changed_files.flagged(checkout) if each[0].startswith(watched)):
        fix = shlex.join(["git", "update-index", f"--no-{flag}", path])
        yield Check("visibility", "warning", f"{path} is marked {flag}", fix)


def _sample_paths(checkout: Checkout, folders: list[str]) -> list[str]:
    """Made-up paths to ask git about: an ordinary brief, a brief to fit each ignore rule, and an event file."""
    fitted = map(_stem_matching, git_ignore.patterns(checkout, [*LAYOUTS, *folders]))
    stems = list(dict.fromkeys(["2026-01-01-probe", *filter(None, fitted)]))[:_MAX_SAMPLE_STEMS]
    paths = [f"{folder}/{stem}.{suffix}.json" for folder in folders for stem in stems for suffix in LAYOUTS]
    if has_folder(checkout):
        paths.append(path_of("0" * 32))
    return paths


def _stem_matching(pattern: str) -> str | None:
    """A name that the pattern would match, such as `2026-06-x` for `2026-06-*`. None if it looks like no brief's."""
    name = pattern.rpartition("/")[2].removesuffix(".json")
    name = re.sub(r"\[(.).*?\]", r"\1", name).replace("?", "0").replace("*", "x")
    if not (name[:1].isdecimal() or "brief" in name or name.startswith("x-")):
        return None
    parts = split_name(f"{name}.json")
    return parts[0] if parts else name
