"""The viewer's web server, on loopback."""

import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ocelot_data.errors import InputError
from ocelot_data.viewer.content import Viewer

_HOST = "127.0.0.1"
_HEADERS = [
    ("Content-Security-Policy", "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    # Another dataset may be served on this port next, under the same names.
    ("Cache-Control", "no-store"),
]


class _Marking(BaseModel):
    episodes: list[str]
    marked: bool


def build_app(viewer: Viewer) -> Starlette:
    def overview(request: Request) -> Response:
        return JSONResponse(viewer.overview())

    def episode(request: Request) -> Response:
        return JSONResponse(viewer.episode(request.path_params["name"]))

    def frame(request: Request) -> Response:
        picture = viewer.frame(**request.path_params, annotated="plain" not in request.query_params)
        return Response(picture, media_type="image/jpeg")

    async def mark(request: Request) -> Response:
        """Async, so that requests run one at a time and cannot overwrite each other's changes."""
        marking = _Marking.model_validate_json(await request.body())
        return JSONResponse(viewer.mark(marking.episodes, marking.marked))

    def refuse(request: Request, error: Exception) -> Response:
        return PlainTextResponse(str(error), 400)

    return Starlette(
        routes=[
            Route("/api/dataset", overview),
            Route("/api/episodes/{name}", episode),
            Route("/api/episodes/{name}/{step:int}", frame),
            # PATCH prevents cross-site requests: browsers send it only after a CORS preflight.
            Route("/api/marks", mark, methods=["PATCH"]),
            Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
        ],
        # Checking the Host header prevents DNS rebinding attacks.
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=[_HOST, "localhost"])],
        exception_handlers={InputError: refuse, ValidationError: refuse},
    )


def serve(viewer: Viewer, port: int, browser: bool) -> None:
    """Runs until Ctrl-C or SIGTERM. Port 0 is any free one."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(
            f"cannot serve on port {port}: {error.strerror}; choose another with --port"
        ) from error
    with listener, suppress(KeyboardInterrupt):
        # Connections inherit this. Without it, each small answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        address = f"http://{_HOST}:{listener.getsockname()[1]}/"
        print(
            f"{viewer.folder.root} is at {address} until Ctrl-C. Marks go to {viewer.marks.path}.", flush=True
        )
        if browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        config = uvicorn.Config(build_app(viewer), log_level="warning", headers=_HEADERS, ws="none")
        uvicorn.Server(config).run([listener])
