"""Checking that a person, and not an agent or a script, is asking."""

import os
import sys

from xledger.commands.adapters import git
from xledger.commands.adapters.checkout import Checkout
from xledger.ledger.authority.persons import OPERATOR, PHRASE, is_person, person_required
from xledger.ledger.errors import BadUsage

AGENT_VARIABLES = (
    *("CLAUDECODE", "CLAUDE_CODE", "CLAUDE_CODE_ENTRYPOINT", "CURSOR_AGENT", "CURSOR_TRACE_ID", "CURSOR_SESSION_ID"),
    *("AIDER", "CONTINUE_CLI", "CODEX_SANDBOX", "CODEX_CI", "OPENAI_CODEX", "GROK_AGENT", "GROK_SESSION_ID"),
    *("OPENCLAW", "OPENCLAW_STATE_DIR", "DEFT_PROBE_OPENCLAW", "DEFT_HOOK_HOST", "DEFT_AGENT_SHELL"),
    *("DEFT_AGENT_RUNTIME", "WARP_SESSION_ID", "WARP_HARNESS", "WARP_RUN_ID", "GEMINI_CLI", "AMP_CLI"),
    *("SWARM_AGENT", "AI_AGENT", "CI", "CONTINUOUS_INTEGRATION", "GITHUB_ACTIONS", "GITLAB_CI", "CIRCLECI"),
    *("BUILDKITE", "TRAVIS", "JENKINS_URL", "TEAMCITY_VERSION", "TF_BUILD", "APPVEYOR"),
    *("BITBUCKET_BUILD_NUMBER", "CODEBUILD_BUILD_ID"),
)


def require_person(act: str, actor: str, *, confirm: bool) -> None:
    """Raise unless a person is at a terminal, has passed `--confirm`, and types the phrase."""
    if cause := _obstacle(actor, confirm=confirm):
        raise person_required(act, cause)
    sys.stderr.write(f"Type {PHRASE} to {act}: ")
    sys.stderr.flush()
    if _typed() != PHRASE:
        raise BadUsage("not-confirmed", "Nothing was recorded.", f"Run the command again and type `{PHRASE}`.")


def person_at(checkout: Checkout) -> str | None:
    """The git identity of whoever is at the terminal. None for an agent or a script."""
    return None if _obstacle(OPERATOR, confirm=True) else git.identity(checkout)


def _typed() -> str:
    return sys.stdin.buffer.readline().decode(errors="replace").strip()


def _obstacle(actor: str, *, confirm: bool) -> str | None:
    if marker := next((name for name in AGENT_VARIABLES if os.environ.get(name)), None):
        return f"{marker} is set, which marks an agent or CI"
    if not (os.isatty(0) and os.isatty(1) and _has_controlling_terminal()):
        return "this is not an interactive terminal"
    if not is_person(actor):
        return f"the actor {actor} is not one"
    return None if confirm else "--confirm was not given"


def _has_controlling_terminal() -> bool:
    try:
        os.close(os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDONLY))
    except OSError:
        return False
    return True
