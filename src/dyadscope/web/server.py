"""`review`: starts the app. The link is given before the slow imports, and a browser waits on the socket meanwhile."""

import logging
import secrets
import socket
import threading
import webbrowser
from collections.abc import Callable
from os import PathLike
from pathlib import Path

from dyadscope.conversation import InputError
from dyadscope.store.database import Database

logger = logging.getLogger("dyadscope")

HOST = "127.0.0.1"


def review(
    folder: str | PathLike[str] | None = None,
    *,
    port: int = 0,
    browser: bool = True,
    models: str | None = None,
    ready: Callable[[str], None] = logger.warning,
) -> None:
    """Serve a study's review app until it is interrupted. `ready` is given the link, which holds the key."""
    study = Path(folder or Path.home() / "dyadscope-study").expanduser().resolve()
    Database(study, create=True)
    try:
        listener = socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        raise InputError(f"port {port} can't be used. Leave out --port, and a free one is chosen.") from error
    with listener:
        # asyncio sets this only on its own sockets. Without it, an answer's body can lag its headers by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        key, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        ready(link := f"http://{HOST}:{port}/?key={key}")
        logger.warning("The study is in %s. Keep this window open while you work; Ctrl-C stops the app.", study)
        if browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()

        import uvicorn

        from dyadscope.web.routes import make_app

        # An access log would hold the key and the names of files.
        app = make_app(study, key, port, models)
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            access_log=False,
            log_config=None,
            log_level="critical",
            timeout_graceful_shutdown=2,
        )
        uvicorn.Server(config).run([listener])
