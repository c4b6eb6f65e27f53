"""Reading a brief as one side of a merge has it."""

import re
from collections.abc import Iterator
from contextlib import suppress

from xledger.commands.adapters import git_merge
from xledger.commands.adapters.checkout import Checkout
from xledger.commands.adapters.git_merge import OURS, SHARED, THEIRS
from xledger.ledger.formats import exact_json
from xledger.ledger.formats.paths import FOLDER_OF, places_of
from xledger.ledger.formats.xbrief import Brief
from xledger.ledger.scope.file_state import Copy

_CONFLICT = re.compile(rb"^<{7}.*?^={7}[^\n]*\n(.*?)^>{7}[^\n]*\n", re.MULTILINE | re.DOTALL)
"""Its group is their side's lines."""


def versions(checkout: Checkout, name: str, side: str) -> Iterator[Copy]:
    places = {place.path: place for place in places_of(name)[::-1]}
    for path, content in git_merge.files_at(checkout, side, list(places)):
        with suppress(exact_json.Unreadable):
            # Where both sides moved the file, even the index holds it with markers.
            own = _CONFLICT.sub(rb"\1", content) if side == THEIRS else content
            place, brief = places[path], Brief.parse(exact_json.decode(own))
            if side in (SHARED, THEIRS) and place.folder and any(git_merge.files_at(checkout, OURS, [path])):
                # The index has both sides at one path, so only the status says which folder each was in.
                place = place._replace(folder=FOLDER_OF.get(brief.status, place.folder))
            yield Copy(place, brief)
