"""The files that a policy's patterns name."""

import os
from collections.abc import Iterator

from xledger.commands.adapters.checkout import Checkout


def files_matching(checkout: Checkout, pattern: str, *, with_hidden: bool = False) -> Iterator[str]:
    """The project's files that match the pattern, or that lie in a folder which does."""
    from glob import escape, iglob

    for match in iglob(pattern, root_dir=checkout.root, recursive=True):
        below = iglob(f"{escape(match)}/**", root_dir=checkout.root, recursive=True, include_hidden=with_hidden)
        for path in (match, *below):
            inside = os.path.realpath(checkout.full(path)).startswith(os.path.join(checkout.root, ""))
            if inside and os.path.isfile(checkout.full(path)):
                yield os.path.normpath(path).replace(os.sep, "/")
