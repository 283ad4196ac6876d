"""Listening on a port, and opening the browser."""

import json
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from urllib.parse import urlencode

import uvicorn

from biocalor.errors import InputError
from biocalor.web.app import create_app
from biocalor.web.guard import Access, is_loopback

USUAL_PORT = 8765
_EVERYWHERE = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}


def run(folder: Path, access: Access, port: int | None, *, browser: bool, say: Callable[[str], None]) -> None:
    """Serve until Ctrl+C. Without a ``port``, a second start only opens the first one's page."""
    near = _EVERYWHERE.get(access.host, access.host)

    def show(port: int, *, serving: bool) -> str:
        address = f"http://{f'[{near}]' if ':' in near else near}:{port}/"
        if browser:
            query = f"?{urlencode({'token': access.token})}" if access.token else ""
            threading.Thread(target=webbrowser.open, args=(address + query,), daemon=serving).start()
        return address

    app = create_app(folder, access)
    try:
        sock = _listen(access.host, USUAL_PORT if port is None else port)
    except (OSError, OverflowError) as error:
        if port is None and access == Access() and _serves(folder):
            return say(f"biocalor is already running at {show(USUAL_PORT, serving=False)}")
        if port is not None or not is_loopback(access.host):
            reason = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".")
            raise InputError(f"Cannot listen on {access.host}: {reason}. Choose another --port or --host.") from error
        sock = _listen(access.host, 0)
    say(f"biocalor is running at {show(sock.getsockname()[1], serving=True)}")
    if not is_loopback(access.host):
        say("Other computers can reach it with the token. The connection is not encrypted; see docs/http.md.")
    say(f"Models are kept in {folder}. Keep this window open; Ctrl+C stops the server.")
    config = uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=3, timeout_keep_alive=60)
    with sock, suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([sock])
    return None


def _listen(host: str, port: int) -> socket.socket:
    """The protocol is named because asyncio turns off Nagle's 40 ms delay only on sockets that say they are TCP."""
    made = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=512)
    return socket.socket(made.family, made.type, socket.IPPROTO_TCP, made.detach())


def _serves(folder: Path) -> bool:
    """Whether it is biocalor, with the same models, that holds the usual port."""
    connection = HTTPConnection("127.0.0.1", USUAL_PORT, timeout=2)
    try:
        connection.request("GET", "/api/about")
        return json.loads(connection.getresponse().read(100_000))["models_folder"] == str(folder)
    except (OSError, HTTPException, ValueError, LookupError, TypeError):
        return False
    finally:
        connection.close()
