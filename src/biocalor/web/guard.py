"""Who may speak to the server, how much they may send, and what a browser may do with the answer."""

import ipaddress
import secrets
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from biocalor.errors import InputError
from biocalor.web.problems import Refusal, problem

MAX_UPLOAD_BYTES = 500_000_000
MAX_JSON_BYTES = 50_000_000
LEAST_TOKEN = 16
STATIC = Path(__file__).with_name("static")

_COOKIE = "biocalor_token"
_REFUSED = "biocalor-refused"
"""Our pages send this header to get a refusal's status in it. A browser would log a user's typo as a failed load."""
_UPLOADS = ("/api/files", "/api/models")
_PUBLIC = ("/static/app.css", "/static/icon.svg")
_EMPTY = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"  # plotly.js adds its rules to an empty <style>
_HEADERS = [
    (
        b"content-security-policy",
        f"default-src 'none'; script-src 'self'; style-src 'self' {_EMPTY}; style-src-attr 'unsafe-inline'; "
        "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'".encode(),
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"private, no-cache"),
]


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def is_loopback(host: str) -> bool:
    return host.lower() == "localhost" or bool((address := _address(host)) and address.is_loopback)


@dataclass(frozen=True)
class Access:
    """The address that the server listens on, the token that it asks for, and further names that it answers to."""

    host: str = "127.0.0.1"
    token: str | None = None
    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        if self.token is None and (self.names or not is_loopback(self.host)):
            raise InputError(
                "Serving beyond this computer needs a token. Pass --token, or set BIOCALOR_TOKEN, with a secret such "
                f"as {secrets.token_hex(16)}."
            )
        if self.token is not None and (len(self.token) < LEAST_TOKEN or not all("!" <= c <= "~" for c in self.token)):
            raise InputError(f"The token needs {LEAST_TOKEN} or more ASCII letters, digits or signs, and no spaces.")

    def knows(self, header: str) -> bool:
        """Whether a Host header is ours. Only a name can be rebound to us by a stranger; an address cannot."""
        try:
            name = urlsplit(f"//{header}").hostname or ""
        except ValueError:
            return False
        if is_loopback(name) or name in map(str.lower, self.names):
            return True
        machine = socket.gethostname().lower()
        own = (self.host.lower(), machine, f"{machine}.local")
        return not is_loopback(self.host) and (name in own or _address(name) is not None)

    def admits(self, token: str) -> bool:
        return self.token is None or secrets.compare_digest(token.encode(errors="replace"), self.token.encode())


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self.app, self.access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        request, received = Request(scope), 0
        limit = MAX_UPLOAD_BYTES if scope["path"] in _UPLOADS else MAX_JSON_BYTES
        advice = "Split it into several files." if scope["path"] in _UPLOADS else "Send a large table to /api/files."
        too_large = f"The upload is larger than the limit of {limit / 1e6:,.0f} MB. {advice}"

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise Refusal(413, too_large)
            return message

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                if _REFUSED in request.headers and 400 <= message["status"] < 500:
                    message["headers"].append((_REFUSED.encode(), str(message["status"]).encode()))
                    message["status"] = 200
            await send(message)

        reply = self._foreign(request) or self._sign_in(request)
        if reply is None and int(request.headers.get("content-length", 0)) > limit:
            reply = problem(413, too_large)
        return await (reply or self.app)(scope, counted, marked)

    def _foreign(self, request: Request) -> Response | None:
        host, origin = request.headers.get("host", ""), request.headers.get("origin")
        if not self.access.knows(host):
            return problem(403, "This server does not answer to that host name. --allow-host adds one.")
        from_elsewhere = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if origin not in (None, f"http://{host}", f"https://{host}") or (
            from_elsewhere and request.scope["path"] != "/"
        ):
            return problem(403, "Requests from other sites' pages are refused.")
        return None

    def _sign_in(self, request: Request) -> Response | None:
        """Programs send the token in a header. A browser gives it once, in the address, and gets a cookie for it."""
        path = request.scope["path"]
        if self.access.token is None or path in _PUBLIC:
            return None
        if path == "/" and self.access.admits(request.query_params.get("token", "")):
            reply = RedirectResponse("/", 303)
            reply.set_cookie(_COOKIE, self.access.token, httponly=True, secure=request.scope["scheme"] == "https")
            return reply
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if self.access.admits(bearer) or self.access.admits(request.cookies.get(_COOKIE, "")):
            return None
        if path == "/":
            return FileResponse(STATIC / "sign-in.html", 401)
        return problem(401, "This server needs its token. Sign in again, or send it as Authorization: Bearer TOKEN.")
