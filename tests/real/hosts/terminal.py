"""A host's terminal program under tmux, for what only a person at the keyboard can do."""

import shlex
import time
from itertools import count

from tests.real.hosts.programs import PATIENCE

_NUMBERS, _GONE = count(), "The host has gone."


class Terminal:
    def __init__(self, host, world):
        self.host, self.world, self._socket = host, world, host.home / f"tmux-{next(_NUMBERS)}"
        line = f"{shlex.join(host.terminal_argv)}; echo {_GONE}; cat"
        self._tmux("new-session", "-d", "-x", "200", "-y", "60", line)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self._tmux("kill-server")

    @property
    def screen(self):
        return self._tmux("capture-pane", "-p")

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def type(self, line):
        """Hosts take a line end that follows text at once for part of a paste, so it is sent once the text shows."""
        self.wait(self.host.ready_sign)
        before = self.screen.count(line)
        self.press("-l", line)
        self.wait(lambda: self.screen.count(line) > before)
        time.sleep(0.3)
        self.press("Enter")

    def play(self, script):
        model, last_word = self.host.model, f"Played {script.__name__}."

        def to_the_end(shown):
            yield from script(shown)
            return last_word

        self.type(self.host.cue(to_the_end))
        self.wait(lambda: model.failures or last_word in self.screen)
        model.check()
        self.settle()

    def clear(self):
        self.type("/clear")
        self.wait(lambda: "Played " not in self.screen)
        self.settle()

    def quit(self):
        self.type("/quit")
        self.wait(_GONE)

    def settle(self):
        """A host that is busy keeps a spinner turning."""
        shown = [self.screen]

        def is_still():
            time.sleep(0.5)
            shown.append(self.screen)
            return shown[-1] == shown[-2]

        self.wait(is_still)

    def wait(self, is_done):
        """`is_done` is a function, or text that the screen must show."""
        deadline = time.monotonic() + PATIENCE / 2
        while not (is_done in self.screen if isinstance(is_done, str) else is_done()):
            assert time.monotonic() < deadline, self.screen
            time.sleep(0.1)

    def _tmux(self, *args):
        return self.host.command(self.world, "tmux", "-S", self._socket, *args).out
