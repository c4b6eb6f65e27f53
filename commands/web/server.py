"""The routes of the live page, and running them."""

import os
import secrets
from collections.abc import Callable
from contextlib import closing, suppress

import uvicorn
from sse_starlette import EventSourceResponse
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from xledger.commands.adapters import loopback
from xledger.commands.adapters.caller import Caller
from xledger.commands.services.connection import held_open
from xledger.commands.web import actions
from xledger.commands.web.guard import Guard, failure
from xledger.commands.web.ledger_watch import LedgerWatch
from xledger.ledger.errors import BadUsage, LedgerError, Refusal
from xledger.projections.reports.html import page

_MAX_BODY_BYTES = 1 << 18


def serve(caller: Caller, port: int, announce: Callable[[str], None]) -> None:
    """Run until interrupted. The page may write only if a person has confirmed the caller."""
    token = secrets.token_urlsafe(24)
    with held_open(caller):  # so that a project with no ledger fails here, and not in the browser
        listener = loopback.listen(port)
    with listener, closing(LedgerWatch(caller)) as watch:
        app = _application(caller, watch, token)
        config = uvicorn.Config(
            app, log_level="error", lifespan="off", ws="none", proxy_headers=False, timeout_graceful_shutdown=2
        )
        with suppress(KeyboardInterrupt):
            announce(f"http://{loopback.HOST}:{listener.getsockname()[1]}/?token={token}")
            uvicorn.Server(config).run([listener])


def _application(caller: Caller, watch: LedgerWatch, token: str) -> Starlette:
    content = page.live(os.path.basename(caller.checkout.root), can_write=caller.is_person)

    async def index(request: Request) -> Response:
        return HTMLResponse(content)

    def charts(request: Request) -> Response:
        return FileResponse(page.chart_library(), media_type="text/javascript")

    async def view(request: Request) -> Response:
        asked = {key: value for key, value in request.query_params.items() if key != "token"}
        return Response(await watch.view(request.path_params["name"], asked), media_type="application/json")

    async def changes(request: Request) -> Response:
        events = ({"data": pulse, "retry": 1000} async for pulse in watch.changes())
        response = EventSourceResponse(events)
        response.headers["Connection"] = "close"  # a browser would reuse it to reconnect, and hold up a shutdown
        return response

    async def act(request: Request) -> Response:
        if not caller.is_person:
            return failure(
                Refusal("read-only", "This page only reads.", "A person can run: xledger serve --write"), 403
            )
        return JSONResponse(await run_in_threadpool(actions.perform, caller, await _body(request)))

    async def refused(request: Request, error: Exception) -> Response:
        assert isinstance(error, LedgerError)
        return failure(error, 409 if isinstance(error, Refusal) else 400)

    routes = [
        Route("/", index),
        Route("/charts.js", charts),
        Route("/api/changes", changes),
        Route("/api/act", act, methods=["POST"]),
        Route("/api/view/{name}", view),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, token)], exception_handlers={LedgerError: refused})


async def _body(request: Request) -> bytes:
    body = b""
    async for chunk in request.stream():
        if len(body := body + chunk) > _MAX_BODY_BYTES:
            raise BadUsage("too-large", f"The request is over the limit of {_MAX_BODY_BYTES >> 10} KiB.", "Shorten it.")
    return body
