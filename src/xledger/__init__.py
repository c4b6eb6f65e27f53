"""xledger's public Python API. `connect` takes work through its lifecycle, and `open_ledger` reads events.

Only the names in `__all__` are public. Every module and package below this one is internal.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xledger._connection import Advice, Connection, Scope, connect
    from xledger._history import Event, Ledger, open_ledger
    from xledger.ledger import __version__
    from xledger.ledger.errors import LedgerError
else:
    _MODULE_OF = {
        **dict.fromkeys(("Advice", "Connection", "Scope", "connect"), "xledger._connection"),
        **dict.fromkeys(("Event", "Ledger", "open_ledger"), "xledger._history"),
        "LedgerError": "xledger.ledger.errors",
        "__version__": "xledger.ledger",
    }

    def __getattr__(name: str) -> object:
        """Each name is imported on first use, because the commands start in this package too and need none of them."""
        from importlib import import_module

        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_MODULE_OF[name]), name)

    def __dir__() -> list[str]:
        return __all__


__all__ = ["Advice", "Connection", "Event", "Ledger", "LedgerError", "Scope", "__version__", "connect", "open_ledger"]
