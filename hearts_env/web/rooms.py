"""All of a server's rooms, and each browser's conversation with its own."""

import asyncio
import contextlib
import json
import secrets

from starlette.websockets import WebSocket, WebSocketDisconnect

from hearts_env.common.errors import BadValue
from hearts_env.web.config import PlayConfig
from hearts_env.web.replay import History
from hearts_env.web.room import Room
from hearts_env.web.scenes import Json
from hearts_env.web.seats import HOST, WITHDRAWN, Connection

LARGEST_MESSAGE = 4096  # bytes
MOST_ROOMS = 64
ABANDONED_AFTER = 1800  # seconds without anyone, after which a full server may clear a table
GREETING_TIME = 30  # seconds


class Rooms:
    def __init__(self, config: PlayConfig) -> None:
        self.config = config
        self.rooms: list[Room] = []

    async def serve(self, socket: WebSocket) -> None:
        await socket.accept()
        connection = Connection()
        listening = asyncio.create_task(self._listen(socket, connection))
        listening.add_done_callback(lambda _: connection.outbox.put_nowait(None))
        try:
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # the browser has gone
                while message := await connection.outbox.get():
                    await socket.send_text(json.dumps(message))
                await socket.close()
        finally:
            listening.cancel()

    async def _listen(self, socket: WebSocket, connection: Connection) -> None:
        greeting: Json = {}
        try:
            async with asyncio.timeout(GREETING_TIME):
                greeting = await _read(socket)
                room, number = self._admit(greeting)
        except (WebSocketDisconnect, TimeoutError):
            return
        except ValueError as error:
            if self._was_withdrawn(greeting.get("token")):
                return connection.dismiss(*WITHDRAWN)
            reason = "refused" if greeting.get("type") == "setup" else "gone"
            return connection.dismiss(reason, str(error))
        room.sit(number, connection, greeting.get("window"))
        try:
            while True:
                try:
                    room.answer(number, connection, await _read(socket))
                except ValueError as error:
                    connection.send({"type": "refused", "message": str(error)})
        except WebSocketDisconnect:
            pass
        finally:
            room.leave(number, connection)

    def _admit(self, greeting: Json) -> tuple[Room, int]:
        if greeting.get("type") == "setup":
            room = Room(self.config, self.config.read_setup(greeting))
            self._free_a_place()
            self.rooms.append(room)
            return room, HOST
        for room in self.rooms:
            for number, seat in enumerate(room.seats):
                if _token_matches(greeting.get("token"), seat.token):
                    return room, number
        raise BadValue("That seat is no longer there: its table has closed, or the link is wrong.")

    def _was_withdrawn(self, token: object) -> bool:
        return any(_token_matches(token, old) for room in self.rooms for old in room.withdrawn)

    def history(self, token: str) -> History | None:
        return next((r.history for r in self.rooms if _token_matches(token, r.history.token)), None)

    def _free_a_place(self) -> None:
        if len(self.rooms) >= MOST_ROOMS:
            quietest = max(self.rooms, key=lambda room: room.idle_seconds)
            if quietest.idle_seconds < ABANDONED_AFTER:
                raise BadValue(f"All {MOST_ROOMS} tables are in use. Try again later.")
            self.rooms.remove(quietest)


def _token_matches(given: object, token: str | None) -> bool:
    usable = isinstance(given, str) and given.isascii()
    return usable and token is not None and secrets.compare_digest(token, str(given))


async def _read(socket: WebSocket) -> Json:
    frame = await socket.receive()
    if frame["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(frame.get("text") or ""), dict):
            return request
    raise BadValue("A request is one JSON object.")
