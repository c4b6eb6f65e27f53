"""What every service shares.

A service is a function from a `Caller` and typed arguments to a result. It prints nothing, keeps nothing between
calls, and raises only `LedgerError`. The command line, the hook, MCP and the Python API all call the same ones.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar, cast

from xledger.commands.adapters.caller import Caller
from xledger.ledger.errors import BadUsage, Overtaken
from xledger.ledger.formats.exact_json import Unreadable, encodable
from xledger.ledger.tokens import scrubbed

MAX_SECONDS = 1_000_000
"""The longest time limit or duration that a caller may give."""

_ATTEMPTS = 20

P = ParamSpec("P")
R = TypeVar("R")


def service(function: Callable[P, R]) -> Callable[P, R]:
    """A service that a writer overtakes is run again. So a step that reads after another has written is a service."""

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> R:
        with system_errors_explained():
            for _ in range(_ATTEMPTS - 1):
                try:
                    return function(*args, **options)
                except Overtaken:
                    args = cast("Any", [_again(each) if isinstance(each, Caller) else each for each in args])
            return function(*args, **options)

    return call


def _again(caller: Caller) -> Caller:
    return caller._replace(was_overtaken=True)


@contextmanager
def system_errors_explained() -> Iterator[None]:
    """Turn a failure to read or write a file into a `LedgerError`."""
    fix = "Remove the cause, then run the command again."
    try:
        yield
    except Overtaken:
        message = "Other commands kept changing the ledger while this one was reading it."
        raise BadUsage("store-changed", message, "Run the command again.") from None
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot read {cause.path or 'a file'}: {cause}.", fix) from None
    except MemoryError:
        raise BadUsage("out-of-memory", "The command ran out of memory.", "Give it more, or a smaller input.") from None
    except BrokenPipeError:  # whoever reads our output has gone, so there is nobody to tell
        raise
    except OSError as error:
        raise BadUsage("io-error", str(error), fix) from error


def asking_a_person(caller: Caller, act: str, attempt: Callable[[Caller], R]) -> R:
    """For a write that only the ledger can show to need a person. They are asked outside the write lock."""
    try:
        return attempt(caller)
    except BadUsage as error:
        if error.code != "person-required":
            raise
    return attempt(caller.confirmed(act))


def required_text(value: object, name: str) -> str:
    """An argument as it may be stored: trimmed, not blank, and with no handoff token in it."""
    if not (isinstance(value, str) and value.strip()):
        raise BadUsage("bad-usage", f"The {name} must be text that is not blank.", f"Correct the {name}.")
    return scrubbed(encodable(value.strip()))


def require_choice(value: object, name: str, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise BadUsage("bad-usage", f"{value!r} is not a known {name}.", f"Use one of {', '.join(choices)}.")


def require_seconds(value: float | None, name: str) -> None:
    if value is not None and not 0 <= value <= MAX_SECONDS:
        raise BadUsage("bad-usage", f"The {name} must be from 0 to {MAX_SECONDS} seconds.", f"Correct the {name}.")
