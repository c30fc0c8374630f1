"""All of a server's tables, and each browser's conversation with its own."""

import asyncio
import contextlib
import json
import secrets

from starlette.websockets import WebSocket, WebSocketDisconnect

from hearts_env.table.house import House
from hearts_env.table.scenes import Json
from hearts_env.table.seats import HOST, Line
from hearts_env.table.sitting import Sitting

LARGEST_MESSAGE = 4096  # bytes
MOST_TABLES = 64
ABANDONED_AFTER = 1800  # seconds without anyone, after which a full server may clear a table
GREETING_TIME = 30  # seconds


class Hall:
    def __init__(self, house: House) -> None:
        self.house = house
        self.sittings: list[Sitting] = []

    async def converse(self, socket: WebSocket) -> None:
        await socket.accept()
        line = Line()
        listening = asyncio.create_task(self._listen(socket, line))
        listening.add_done_callback(lambda _: line.outbox.put_nowait(None))
        try:
            with contextlib.suppress(WebSocketDisconnect, RuntimeError):  # the browser has gone
                while message := await line.outbox.get():
                    await socket.send_text(json.dumps(message))
                await socket.close()
        finally:
            listening.cancel()

    async def _listen(self, socket: WebSocket, line: Line) -> None:
        try:
            async with asyncio.timeout(GREETING_TIME):
                sitting, number = self._admit(await _read(socket))
        except (WebSocketDisconnect, TimeoutError):
            return
        except ValueError as error:
            return line.dismiss("gone", str(error))
        sitting.sit(number, line)
        try:
            while True:
                try:
                    await sitting.answer(number, line, await _read(socket))
                except ValueError as error:
                    line.send({"type": "refused", "message": str(error)})
        except WebSocketDisconnect:
            pass
        finally:
            sitting.leave(number, line)

    def _admit(self, greeting: Json) -> tuple[Sitting, int]:
        if greeting.get("type") == "setup":
            setup = self.house.read_setup(greeting)
            self._make_room()
            self.sittings.append(Sitting(self.house, setup))
            return self.sittings[-1], HOST
        token = greeting.get("token")
        if isinstance(token, str) and token.isascii():
            for sitting in self.sittings:
                for number, seat in enumerate(sitting.seats):
                    if seat.token and secrets.compare_digest(seat.token, token):
                        return sitting, number
        raise ValueError("That seat is no longer there. The server may have been restarted.")

    def _make_room(self) -> None:
        if len(self.sittings) >= MOST_TABLES:
            quietest = max(self.sittings, key=lambda sitting: sitting.idle_seconds)
            if quietest.idle_seconds < ABANDONED_AFTER:
                raise ValueError(f"All {MOST_TABLES} tables are in use. Try again later.")
            self.sittings.remove(quietest)


async def _read(socket: WebSocket) -> Json:
    frame = await socket.receive()
    if frame["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(request := json.loads(frame.get("text") or ""), dict):
            return request
    raise ValueError("A request is one JSON object.")
