"""orjson, loaded on first use.

Importing it takes a quarter of a bare command's time, so the hook, which reads no events, uses `json` alone.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from orjson import OPT_INDENT_2 as OPT_INDENT_2
    from orjson import OPT_SORT_KEYS as OPT_SORT_KEYS
    from orjson import Fragment as Fragment
    from orjson import dumps as dumps
    from orjson import loads as loads
else:

    def __getattr__(name):
        if name.startswith("_"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        import orjson

        return globals().setdefault(name, getattr(orjson, name))
