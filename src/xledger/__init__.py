"""xledger's public Python API: reading a ledger's events. Every other package is internal."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xledger._api import Event, Ledger, LedgerError, __version__, open_ledger
else:

    def __getattr__(name: str) -> object:
        """On first use, because the commands start in this package too and need none of it."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from xledger import _api

        return getattr(_api, name)


__all__ = ["Event", "Ledger", "LedgerError", "__version__", "open_ledger"]
