"""Which requests the server answers. Any web site that the user visits can make their browser call loopback."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from xledger.ledger.errors import LedgerError, Refusal

_OWN_NAMES = ("127.0.0.1", "localhost")
"""The port is not compared, so that the page also works through `ssh -L`."""
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_USE_THE_ADDRESS = "Open the whole address that xledger serve printed. It is new each time."


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        answer = self._app if (refusal := self._refusal(request)) is None else _forbidden(request, refusal)
        await answer(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Refusal | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        name, _, port = host.partition(":")
        if name.lower() not in _OWN_NAMES or not (port or "0").isdecimal():
            return Refusal("wrong-host", "This page is served only as 127.0.0.1 or localhost.", _USE_THE_ADDRESS)
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            return Refusal("wrong-origin", "Only the page itself may ask for this.", _USE_THE_ADDRESS)
        if not secrets.compare_digest(request.query_params.get("token", "").encode(errors="replace"), self._token):
            return Refusal("wrong-token", "The address lacks this server's token.", _USE_THE_ADDRESS)
        return None


def failure(error: LedgerError, status: int) -> Response:
    return JSONResponse({"error": {"code": error.code, "message": error.message, "fix": error.fix}}, status)


def _forbidden(request: Request, refusal: Refusal) -> Response:
    if request.scope["path"].startswith("/api/"):
        return failure(refusal, 403)
    return PlainTextResponse(f"{refusal.message}\n{refusal.fix}\n", 403)
