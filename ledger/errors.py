"""Every failure that a user can meet."""

from typing import Any

from xledger.ledger.tokens import scrubbed


class LedgerError(Exception):
    """A failure with a stable code, a cause and a remedy."""

    exit_code = 1

    def __init__(self, code: str, message: str, fix: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = scrubbed(message)
        self.fix = scrubbed(fix)
        self.details = details

    def __reduce__(self) -> tuple[object, ...]:
        """Lets the error be pickled, as a process pool does to hand it back."""
        return type(self).__new__, (type(self), *self.args), vars(self)

    def as_json(self) -> dict[str, object]:
        return {"code": self.code, "message": self.message, "fix": self.fix, **self.details}


class Refusal(LedgerError):
    """A rule said no."""


class GateRefusal(Refusal):
    """A gate caught something. These are counted in the process cost."""

    scope: str | None = None
    """The scope whose state a gate refused."""


class BadUsage(LedgerError):
    """The command, the configuration or the machine has to change first."""

    exit_code = 2


class Overtaken(Exception):
    """A writer changed what a reader was reading. No user meets this: the service that was reading is run again."""


def require_extra(extra: str, module: str) -> None:
    from importlib.util import find_spec

    if find_spec(module) is None:
        fix = f'In a clone of xledger: pipx install --force ".[{extra}]"'
        raise BadUsage("extra-missing", f"This needs the extra `{extra}`, which is not installed.", fix)


def command(*words: str) -> str:
    """A command line that is safe to paste, whatever the words hold."""
    import shlex  # a call that is allowed needs none, and it is slow to import

    return shlex.join(["xledger", *words])
