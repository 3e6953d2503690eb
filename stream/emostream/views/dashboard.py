"""A page in the browser, fed by a publisher like any other subscriber."""

import asyncio
import importlib.resources
import socket
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import msgspec

from emostream.errors import NetworkError, needs_extra
from emostream.net.addresses import DEFAULT_ADDRESS, DEFAULT_PORT, is_loopback
from emostream.net.keys import Keys
from emostream.net.subscriber import subscribe
from emostream.views.following import HISTORY_SECONDS, Board, Followed
from emostream.views.palette import colours
from emostream.views.text import clock, printable

with needs_extra("dashboard"):
    from aiohttp import web

    _PLOTLY = Path(str(importlib.resources.files("plotly")), "package_data", "plotly.min.js")

_WEB = Path(__file__).with_name("web")
_FILES = {
    "/": _WEB / "dashboard.html",
    "/dashboard.js": _WEB / "dashboard.js",
    "/style.css": _WEB / "style.css",
    "/plotly.js": _PLOTLY,
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline';"
    " img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
_FRAME_SECONDS = 0.25
_MAX_STREAMS = 1000
_STALE_SECONDS = 3
_FORGET_SECONDS = 60


class Dashboard:
    """Serves the page on loopback, from its own thread, until it is closed. Port 0 picks one."""

    def __init__(
        self, address: str = DEFAULT_ADDRESS, port: int = DEFAULT_PORT, *, keys: Keys | None = None
    ) -> None:
        self._board, self._closing = Board(_MAX_STREAMS), threading.Event()
        with ExitStack() as stack:
            self._subscription = stack.enter_context(subscribe(address, keys=keys))
            try:
                self._socket = stack.enter_context(socket.create_server(("127.0.0.1", port)))
            except OSError:
                raise NetworkError(f"port {port}: in use; choose another with --port") from None
            self.url = f"http://127.0.0.1:{self._socket.getsockname()[1]}/"
            self._resources = stack.pop_all()
        self._thread = threading.Thread(target=asyncio.run, args=(self._serve(),), daemon=True)
        self._thread.start()

    async def _serve(self) -> None:
        app = web.Application(middlewares=[_only_our_page])
        app.router.add_routes(
            [*(web.get(path, _file) for path in _FILES), web.get("/events", self._events)]
        )
        runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
        await runner.setup()
        await web.SockSite(runner, self._socket).start()
        while not self._closing.is_set():
            deadline = time.monotonic() + _FRAME_SECONDS / 2
            while time.monotonic() < deadline and (event := self._subscription.receive(0)):
                self._board.update(event)
            await asyncio.sleep(0.02)
        await runner.cleanup()

    async def _events(self, request: web.Request) -> web.StreamResponse:
        response = web.StreamResponse(headers=_HEADERS | {"Content-Type": "text/event-stream"})
        await response.prepare(request)
        shown = None
        with suppress(ConnectionError):
            while not self._closing.is_set():
                shown = self._board.streams.get(request.query.get("stream", "")) or self._pick(
                    shown
                )
                picture = msgspec.json.encode(self._picture(shown))
                await response.write(b"retry: 500\ndata: " + picture + b"\n\n")
                await asyncio.sleep(_FRAME_SECONDS)
        return response

    def _pick(self, last: Followed | None) -> Followed | None:
        """Stay with a stream until it falls silent while another speaks."""
        now, everyone = time.monotonic(), self._board.streams.values()
        last = self._board.streams.get(last.name) if last else None
        candidates = [last, *everyone] if last else list(everyone)
        live = (s for s in candidates if not s.ended and now - s.heard_at < _STALE_SECONDS)
        return next(live, last) or max(everyone, key=lambda s: s.heard_at, default=None)

    def _picture(self, shown: Followed | None) -> dict[str, Any]:
        now, everyone = time.monotonic(), self._board.streams.values()
        recent = (s for s in everyone if now - s.heard_at < _FORGET_SECONDS or s is shown)
        return {
            "publisher": self._subscription.address,
            "streams": [_tile(stream, now) for stream in recent],
            "shown": shown and _detail(shown, now),
        }

    def close(self) -> None:
        """Stop serving."""
        self._closing.set()
        self._thread.join()
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


@web.middleware
async def _only_our_page(
    request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
) -> web.StreamResponse:
    """Another site is refused, also one whose name has been made to resolve to this machine."""
    own = f"http://{request.host}"
    if not is_loopback(request.url.host or "") or request.headers.get("Origin", own) != own:
        raise web.HTTPForbidden
    return await handler(request)


async def _file(request: web.Request) -> web.StreamResponse:
    return web.FileResponse(_FILES[request.path], headers=_HEADERS)


def _tile(stream: Followed, now: float) -> tuple[str, str, str, bool]:
    stale = now - stream.heard_at >= _STALE_SECONDS
    state = "ended" if stream.ended else "stale" if stale else stream.state()
    return stream.name, state, colours(stream.shares).get(state, ""), stale or stream.ended


def _detail(stream: Followed, now: float) -> dict[str, Any]:
    palette = colours(stream.shares)
    return {
        "name": stream.name,
        "state": stream.state(),
        "hint": stream.hint(),
        "ended": stream.ended,
        "age": int(now - stream.heard_at),
        "seconds": HISTORY_SECONDS,
        "colours": [(printable(label), colour) for label, colour in palette.items()],
        "points": [
            (e.t, e.arousal, e.valence, list((e.probabilities or {}).values()))
            for e in stream.history
        ],
        "utterances": [
            (
                clock(u.start),
                printable(u.emotion),
                palette.get(u.emotion, ""),
                f"{u.confidence:.0%}",
            )
            for u in reversed(stream.utterances.values())
        ],
    }
