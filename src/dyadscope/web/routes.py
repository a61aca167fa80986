"""The app's addresses. Each hands its work to the `Desk`."""

import json
import logging
import secrets
import traceback
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from dyadscope.api.study import uploads
from dyadscope.api.study.desk import Desk
from dyadscope.api.study.study import Study
from dyadscope.api.study.views import for_app
from dyadscope.conversation import InputError
from dyadscope.store.database import ConflictError, NotSavedError
from dyadscope.web.guard import POLICY, Guard

logger = logging.getLogger("dyadscope")

_STATIC = {path.name: path for path in (Path(__file__).parent / "static").iterdir()}
_TYPES = {".js": "text/javascript", ".css": "text/css"}
_MOST_JSON = 2_000_000
_CALLS = (
    "list_conversations open look edit set_detail rate delete to_waveform follow save_visit list_checks "
    "draw open_blind "
    "code_blind finish_blind compare list_models teach adopt add_example retry to_status"
).split()

Endpoint = Callable[[Request], Awaitable[Response]]


def _explaining(endpoint: Endpoint) -> Endpoint:
    async def answer(request: Request) -> Response:
        try:
            return await endpoint(request)
        except InputError as error:
            status = 409 if isinstance(error, ConflictError) else 507 if isinstance(error, NotSavedError) else 400
            return JSONResponse(
                {"problem": for_app(error.problem) if status != 400 or not error.file else str(error)}, status
            )
        except ClientDisconnect:
            return Response(status_code=400)
        except Exception as error:
            # An error's own message might quote a transcript.
            logger.error(
                "%s in the app, at:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
            )
            return JSONResponse(
                {"problem": f"Something went wrong ({type(error).__name__}), and nothing was changed."}, 500
            )

    return answer


def make_app(folder: Path, key: str, port: int, models: str | None) -> ASGIApp:
    desk = Desk(Study(folder), models)
    desk.background.run()

    async def page(_: Request) -> Response:
        """Modules import each other by name, and the import map adds the key."""
        nonce, imports = (
            secrets.token_urlsafe(),
            {path.stem: f"/static/{name}?key={key}" for name, path in _STATIC.items() if path.suffix == ".js"},
        )
        html = (
            _STATIC["index.html"]
            .read_text(encoding="utf-8")
            .format(key=key, nonce=nonce, imports=json.dumps({"imports": imports}))
        )
        return HTMLResponse(html, headers={"content-security-policy": POLICY.format(f" 'nonce-{nonce}'")})

    async def static(request: Request) -> Response:
        path = _STATIC.get(request.path_params["name"])
        return (
            FileResponse(path, media_type=_TYPES[path.suffix])
            if path and path.suffix in _TYPES
            else Response(status_code=404)
        )

    async def call(request: Request) -> Response:
        if (name := request.path_params["name"]) not in _CALLS or int(
            request.headers.get("content-length", _MOST_JSON)
        ) >= _MOST_JSON:
            raise InputError("that request is unknown, or too large.")
        return JSONResponse(await run_in_threadpool(getattr(desk, name), **await request.json()))

    async def upload(request: Request) -> Response:
        query, size = request.query_params, 0
        uploads.check_size(int(request.headers.get("content-length", 0)))
        with uploads.Upload(desk.database, query.get("name", "")) as received:
            async for chunk in request.stream():
                uploads.check_size(size := size + len(chunk))
                received.write(chunk)
            details = {name: query.get(name, "") for name in ("family", "visit")}
            ids = await run_in_threadpool(received.add, details, int(query["attach"]) if "attach" in query else None)
        desk.background.run()
        return JSONResponse(ids)

    async def media(request: Request) -> Response:
        path = await run_in_threadpool(desk.find_media, request.path_params["id"])
        return FileResponse(path) if path and path.is_file() else Response(status_code=404)

    async def export(request: Request) -> Response:
        id = request.query_params.get("id")
        name, content = await run_in_threadpool(desk.export, request.path_params["kind"], int(id) if id else None)
        headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name, safe='')}"}
        return Response(content, headers=headers, media_type="application/octet-stream")

    routes = [
        Route("/", page),
        Route("/static/{name}", static),
        Route("/api/{name}", _explaining(call), methods=["POST"]),
        Route("/upload", _explaining(upload), methods=["POST"]),
        Route("/media/{id:int}", _explaining(media)),
        Route("/export/{kind}", _explaining(export)),
    ]
    return Guard(Starlette(routes=routes), key, port)
