"""Turns away every request that is not from the app's own page, and keeps that page from reaching anywhere else."""

import secrets
from dataclasses import dataclass

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

POLICY = (
    "default-src 'none'; script-src 'self'{}; style-src 'self'; connect-src 'self'; img-src data:; "
    "media-src 'self' blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = {
    "content-security-policy": POLICY.format(""),
    "cache-control": "no-store",
    "referrer-policy": "no-referrer",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
}


@dataclass
class Guard:
    """The key is in each request's query. A cookie would also go to any other program on this computer's ports."""

    app: ASGIApp
    key: str
    port: int

    def _admits(self, request: Request) -> bool:
        host = request.headers.get("host", "")
        return (
            host in (f"127.0.0.1:{self.port}", f"localhost:{self.port}")
            and request.headers.get("origin", f"http://{host}") == f"http://{host}"
            and request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
            and secrets.compare_digest(request.query_params.get("key", "").encode(), self.key.encode())
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = PlainTextResponse("Open the link that dyadscope printed when it started.", 403)
        await (self.app if self._admits(Request(scope)) else refusal)(scope, receive, send_with_headers)
