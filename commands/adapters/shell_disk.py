"""The files and the variables that an agent's shell command would meet."""

import os
from collections.abc import Mapping
from itertools import islice

from xledger.commands.adapters.locate import repository_above

_SHARED_VARIABLES = ("HOME", "TMPDIR", "XLEDGER_REPORT")
"""A hook has these from its host just as the agent's shell does, and agents have no cause to change them."""
_MOST_MATCHES = 200


class ShellDisk:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.variables: Mapping[str, str] = {name: os.environ[name] for name in _SHARED_VARIABLES if name in os.environ}

    def top_of_repository(self, folder: str) -> str | None:
        repository = repository_above(os.path.realpath(folder))
        return repository and repository.top

    def is_folder(self, path: str) -> bool:
        return os.path.isdir(path)

    def matches(self, pattern: str) -> list[str]:
        from glob import iglob

        return sorted(islice(iglob(pattern), _MOST_MATCHES))
