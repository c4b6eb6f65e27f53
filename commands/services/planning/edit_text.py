"""Editing a scope as text. No lock is held while the editor is open."""

import os
from collections.abc import Callable

from xledger.commands.adapters import clock
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.planning.edit import Edit, Edited, edit
from xledger.commands.services.scopes.lifecycle import require
from xledger.commands.services.scopes.lookup import relatives, resolve_in
from xledger.commands.services.service import service
from xledger.commands.work.write import preview
from xledger.ledger.digest import digest
from xledger.ledger.errors import BadUsage, LedgerError
from xledger.ledger.formats import plan_markdown
from xledger.ledger.formats.exact_json import Unreadable, encodable
from xledger.ledger.scope import edit_text
from xledger.ledger.scope.state import Scope
from xledger.ledger.tokens import scrubbed


def edit_as_text(caller: Caller, reference: str, run_editor: Callable[[bytes], bytes], reason: str | None) -> Edited:
    """Only what was touched is changed. If the saved text is refused, it is kept in a file that the refusal names."""
    scope, opened = _opened(caller, reference)
    saved = run_editor(opened.encode())
    try:
        typed = edit_text.typed(opened, scrubbed(plan_markdown.text_of(saved)), clock.typed_due)
        wanted = Edit(typed.edit, None, typed.parent, typed.new_dependencies, typed.dropped_dependencies, scope)
        return edit(caller, [scope.name], wanted, reason)
    except Unreadable as cause:
        raise BadUsage("unreadable", f"Cannot read the edited text: {cause}.", _kept(caller, saved)) from None
    except LedgerError as error:
        error.fix += f"\n{_kept(caller, saved)}"
        raise


@service
def _opened(caller: Caller, reference: str) -> tuple[Scope, str]:
    with preview(caller) as work:
        scope = work.briefs.load_to_edit(resolve_in(work, reference))
        require(work, "scope:edit", scope)  # nobody should type for ten minutes, only to be refused
        parents = [each.name for each in relatives(work, scope, "parent")]
        return scope, encodable(edit_text.text_of(scope, parents, clock.shown_due))


@service
def _kept(caller: Caller, content: bytes) -> str:
    path = f".deft/kept/edit-{digest(content)[:8]}.md"
    caller.checkout.require_writable(path)
    os.makedirs(os.path.dirname(caller.checkout.full(path)), exist_ok=True)
    with open(caller.checkout.full(path), "wb") as file:
        file.write(content)
    return f"Nothing was changed. Your text is kept in {path}."
