"""Starting git. Nothing else does, so that neither the user's settings nor a calling git hook can change an answer."""

import os
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from xledger.ledger.errors import BadUsage

if TYPE_CHECKING:
    from subprocess import CompletedProcess

_SET_FOR_HOOKS = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"),
    *("GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
"""They hold for the folder in which the hook was started, and mislead git in any other."""
_CHANGE_A_MEANING = (
    *("GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS"),
    *("GIT_EXTERNAL_DIFF", "GIT_DIFF_OPTS"),
)
_SETTINGS = {
    **dict.fromkeys(("color.ui", "color.diff", "color.grep", "color.status", "color.branch"), "false"),
    **dict.fromkeys(("log.follow", "log.showSignature", "log.decorate", "log.mailmap"), "false"),
    **dict.fromkeys(("core.quotePath", "diff.relative", "grep.fullName", "status.branch"), "false"),
    **dict.fromkeys(("log.showRoot", "diff.autoRefreshIndex"), "true"),
    "log.diffMerges": "separate",
    "diff.orderFile": "/dev/null",  # git knows this name on Windows too
    "diff.ignoreSubmodules": "untracked",
    "i18n.logOutputEncoding": "UTF-8",
}
"""Those that shape what git prints. Those about the user's files, such as their line ends, are left alone."""
_NO_SUCH_THING = (
    rb"fatal: .*(does not exist|but not|[Nn]ot a valid|invalid (object name|reference)|bad (revision|object)"
    rb"|unknown revision|Invalid (revision range|symmetric)|auto-detection is disabled|empty ident"
    rb"|outside repository|beyond a symbolic link|is in submodule|Unable to find|could not get object info)"
)
"""Git has one exit code for "there is none" and "I could not look". Only its words tell them apart."""
_FATAL = 128


def argv(args: Sequence[str]) -> list[str]:
    return ["git", *(word for key, value in _SETTINGS.items() for word in ("-c", f"{key}={value}")), *args]


def variables_outside_hooks() -> dict[str, str]:
    """The environment for any program that may run git."""
    return {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}


def variables() -> dict[str, str]:
    return {name: value for name, value in variables_outside_hooks().items() if name not in _CHANGE_A_MEANING}


def run(
    folder: str, args: Sequence[str], stdin: bytes, more: Mapping[str, str], limit: float | None = None
) -> "CompletedProcess[bytes]":
    """`more` is added to the environment."""
    import subprocess

    try:
        environment = variables() | dict(more)
        return subprocess.run(argv(args), cwd=folder, env=environment, input=stdin, capture_output=True, timeout=limit)
    except FileNotFoundError as error:
        raise BadUsage(
            "git-failed", f"Cannot run git in {folder}: {error}.", "Install git, and put it on PATH."
        ) from None
    except subprocess.TimeoutExpired:
        raise BadUsage("git-failed", f"git {args[0]} took over {limit} seconds.", "Run the command again.") from None


def answer(folder: str, args: Sequence[str], stdin: bytes = b"", more: Mapping[str, str] = {}) -> bytes | None:
    """Git's output, or None if its answer is no. If it could not find out, this raises."""
    done = run(folder, args, stdin, {"LC_ALL": "C", "LANGUAGE": "", **more})
    if done.returncode == 0:
        return done.stdout
    is_damaged = re.search(rb"(?m)^error: .*(corrupt|inflate|unable to|[Cc]ould not read|is empty)", done.stderr)
    if is_damaged or not (0 < done.returncode < _FATAL or re.search(_NO_SUCH_THING, done.stderr)):
        raise failure(args, done)
    return None


def failure(args: Sequence[str], done: "CompletedProcess[bytes]") -> BadUsage:
    """With git's own words."""
    from xledger.ledger import secrets

    verb = next(each for each in args if not each.startswith("-") and "=" not in each)
    lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
    said = " ".join([each.strip() for each in lines if each.strip() and not each.startswith("hint:")][-4:])
    message = f"git {verb} failed: {secrets.scrubbed(said, secrets.values_in(os.environ)) or f'exit {done.returncode}'}"
    return BadUsage("git-failed", message, "Remove the cause, then run the command again.")
