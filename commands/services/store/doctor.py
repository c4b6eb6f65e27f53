"""Running every check of a project's health."""

from xledger.commands.adapters.caller import Caller
from xledger.commands.services import health, hook_install
from xledger.commands.services.delivery import ignored_files
from xledger.commands.services.results import Check
from xledger.commands.services.service import service
from xledger.commands.work.open import read


@service
def doctor(caller: Caller) -> list[Check]:
    """Check the store, the checkout, what git hides, and the hooks. A fault is a result, and is not raised."""
    with read(caller) as project:
        checks = [
            *health.store(project, thorough=True),
            *health.checkout(project, thorough=True),
            *ignored_files.hidden(caller.checkout),
        ]
        hooks = list(hook_install.checks(project, live=True))
    return checks + (hooks or [hook_install.NOWHERE])
