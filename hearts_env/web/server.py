"""The web server behind `hearts play` and `hearts replay`."""

import dataclasses
import ipaddress
import json
import mimetypes
import socket
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles

from hearts_env.web.config import PlayConfig
from hearts_env.web.guard import OriginGuard
from hearts_env.web.replay import Replay
from hearts_env.web.rooms import LARGEST_MESSAGE, Rooms

STATIC = Path(__file__).with_name("static")
USUAL_PORT = 8426


@dataclasses.dataclass(frozen=True)
class Listener:
    """A listening socket, and the names by which browsers may reach it."""

    sock: socket.socket
    host: str
    aliases: Sequence[str] = ()

    @classmethod
    def open(cls, host: str, port: int | None, aliases: Sequence[str] = ()) -> "Listener":
        """Without a port: the usual one, so that the browser finds its settings, or any other."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        for number in (USUAL_PORT, 0) if port is None else (port,):
            try:
                return cls(socket.create_server((host, number), family=family), host, aliases)
            except OSError as error:
                cause = str(error.strerror).partition(" (while")[0]
        raise OSError(f"Cannot listen on {host}{f', port {port}' if port else ''}: {cause}.")

    @property
    def _address(self) -> ipaddress.IPv4Address | ipaddress.IPv6Address:
        return ipaddress.ip_address(self.sock.getsockname()[0])

    def _url(self, name: str) -> str:
        return f"http://{f'[{name}]' if ':' in name else name}:{self.sock.getsockname()[1]}/"

    @property
    def url(self) -> str:
        return self._url("localhost" if self._address.is_unspecified else self.host)

    @property
    def friends_url(self) -> str | None:
        """None if no other computer can connect."""
        if self._address.is_loopback:
            return None
        own_name = socket.gethostname() if self._address.is_unspecified else self.host
        return self._url(self.aliases[0] if self.aliases else own_name)

    def guard(self, app: Starlette) -> OriginGuard:
        everywhere = self._address.is_unspecified
        own_names = [socket.gethostname(), f"{socket.gethostname()}.local"] if everywhere else []
        return OriginGuard(app, [self.host, *self.aliases, *own_names], any_address=everywhere)


def play_app(config: PlayConfig, friends_url: str | None) -> Starlette:
    rooms = Rooms(config)

    def history(request: Request) -> Replay:
        if found := rooms.history(request.path_params["token"]):
            return found
        raise HTTPException(404, "That table is no longer there, and its replay has gone with it.")

    return _app(
        Route("/", lambda _: FileResponse(STATIC / "play.html")),
        Route("/api/menu", lambda _: _json({**config.menu(), "friends_url": friends_url})),
        WebSocketRoute("/api/socket", rooms.serve),
        Mount("/replay/{token}", routes=[*_replay_routes(history), _static_files()]),
    )


def replay_app(replay: Replay) -> Starlette:
    return _app(*_replay_routes(lambda _: replay))


def _replay_routes(replay_at: Callable[[Request], Replay]) -> list[BaseRoute]:
    """They are coroutines, so that no second thread reads the hands."""

    async def front(request: Request) -> Response:
        replay_at(request)
        return FileResponse(STATIC / "replay.html")

    async def menu(request: Request) -> Response:
        return _json(replay_at(request).menu())

    async def listing(request: Request) -> Response:
        return _json(replay_at(request).listing(request.path_params["start"], request.query_params))

    async def neighbours(request: Request) -> Response:
        index = request.path_params["index"]
        return _json(replay_at(request).neighbours(index, request.query_params))

    async def hand(request: Request) -> Response:
        return _json(await replay_at(request).hand(**_viewpoint(request)))

    async def decisions(request: Request) -> Response:
        asked = {"step": request.path_params["step"], "brief": "brief" in request.query_params}
        return _json(await replay_at(request).decisions(**asked, **_viewpoint(request)))

    return [
        Route("/", front),
        Route("/api/menu", menu),
        Route("/api/list/{start:int}", listing),
        Route("/api/neighbours/{index:int}", neighbours),
        Route("/api/hand/{index:int}/{seat:int}", hand),
        Route("/api/hand/{index:int}/{seat:int}/{step:int}", decisions),
    ]


def _viewpoint(request: Request) -> dict[str, Any]:
    return {
        "index": request.path_params["index"],
        "seat": request.path_params["seat"],
        "all_hands": "all" in request.query_params,
        "policy": request.query_params.get("policy"),
    }


def _static_files() -> Mount:
    # Windows' registry may call a script plain text, which browsers refuse to run as a module.
    mimetypes.add_type("text/javascript", ".js")
    return Mount("/static", StaticFiles(directory=STATIC))


def _app(*routes: BaseRoute) -> Starlette:
    return Starlette(
        routes=[*routes, _static_files()],
        exception_handlers={ValueError: lambda _, error: _json({"error": str(error)}, 400)},
    )


def _json(content: object, status: int = 200) -> Response:
    """As ASCII, since a name in a record may hold half a character that UTF-8 cannot."""
    return Response(json.dumps(content), status, media_type="application/json")


class Server(uvicorn.Server):
    def __init__(
        self,
        app: Starlette,
        listener: Listener,
        on_ready: Callable[[], object],
        heartbeat: float,
    ) -> None:
        config = uvicorn.Config(
            listener.guard(app),
            log_config=None,  # uvicorn's own would close every log handler in the process
            log_level="warning",
            lifespan="off",
            ws_max_size=LARGEST_MESSAGE,
            ws_ping_interval=heartbeat,
            ws_ping_timeout=2 * heartbeat,
            timeout_graceful_shutdown=1,
        )
        super().__init__(config)
        self._listener, self._on_ready = listener, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([self._listener.sock])
        self._on_ready()
