"""A model that plays scripts, on loopback.

A script is a generator. It yields each tool call and is sent that call's result, so it can assert as it goes.
It starts when a prompt holds its cue, and what it returns is the model's last word.
"""

import json
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.real.hosts import wire


@dataclass
class Call:
    tool: str
    input: object
    """An object, or the source text for a tool that takes one."""
    namespace: str | None = None
    fills_the_context: bool = False
    """Whether the reply claims so many tokens that the host must compact."""


class Model:
    def __init__(self):
        self.waiting, self.running, self.finished, self.failures = [], {}, [], []
        self.replies = 0
        self._ids, self._lock = count(1), threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def on(self, cue, script):
        """`script` is called with the whole text of the request that holds the cue."""
        self.waiting.append((cue, script))
        return cue

    def check(self):
        """Raise what a script raised. Every script must have been played to its end."""
        if self.failures:
            raise self.failures[0]
        assert not self.waiting, "a script was never started"
        assert not self.running, "a script never got the result of its call"

    def _answer(self, request):
        """The next call with its id, or text."""
        if request.is_aside:
            return None, "A summary. " + " ".join(self.running)
        with self._lock:
            due = next((each for each in self.running if each in request.results), None)
            cued = next((each for each in self.waiting if each[0] in request.prompt), None)
            # After a compaction the result has gone, and only the summary names the call.
            due = due or (None if cued else next((each for each in self.running if each in request.text), None))
            if due:
                script, result = self.running.pop(due), request.results.get(due, request.text)
            elif cued:
                self.waiting.remove(cued)
                script, result = cued[1](request.text), None
            else:
                return None, "Done."
        try:
            call = script.send(result)
        except StopIteration as end:
            self.finished.append(script.__name__)
            return None, end.value or "Done."
        except BaseException as failure:
            self.failures.append(failure)
            return None, "The script failed."
        call_id = f"call_{next(self._ids):06d}"
        self.running[call_id] = script
        return call_id, call

    def _handler(model):
        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                protocol = wire.protocol_at(self.path)
                if protocol is None:
                    return self.send_error(404)
                kind, content = protocol.reply(body, *model._answer(protocol.read(body)))
                model.replies += 1
                self.send_response(200)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                return self.wfile.write(content)

            def do_GET(self):
                self.send_error(404)

            def log_message(self, *args):
                pass

        return Handler
