"""One table in the browser: four seats, their match, and what each browser may ask for."""

import asyncio
import logging
import time

from hearts_env.cards import Card
from hearts_env.engine.cards import SEATS, seat_after
from hearts_env.errors import one_of, whole_number
from hearts_env.web.config import PlayConfig, Setup, read_name
from hearts_env.web.match import Match
from hearts_env.web.policies import PolicyFailed
from hearts_env.web.scenes import Json
from hearts_env.web.seats import HOST, Connection, Seat

STAND_IN = "intermediate"  # takes over from a policy that fails
LONG_THOUGHT = 6  # seconds, which mostly means that a kernel is being compiled
HOSTS_REQUESTS = ("setup", "start", "hand_over")
REQUESTS = ("move", "hint", "rename", *HOSTS_REQUESTS)

log = logging.getLogger(__name__)


class Room:
    def __init__(self, config: PlayConfig, setup: Setup) -> None:
        self.config = config
        self.seats = [Seat() for _ in range(SEATS)]
        self.seats[HOST].reserve()
        self.match: Match | None = None  # None while the host waits for friends
        self._matches = 0
        self._last_seen = time.monotonic()
        self._bots: asyncio.Task[None] | None = None
        self._arrange(setup)

    @property
    def idle_seconds(self) -> float:
        present = any(seat.connection for seat in self.seats)
        return 0 if present else time.monotonic() - self._last_seen

    def sit(self, number: int, connection: Connection) -> None:
        """The newest window gets the seat, even back from a bot."""
        seat = self.seats[number]
        if seat.connection:
            seat.connection.dismiss("replaced", "This seat is now open in another window.")
        seat.connection, seat.handed_over = connection, False
        connection.send({"type": "seated", "token": seat.token})
        self._changed()

    def leave(self, number: int, connection: Connection) -> None:
        if self.seats[number].connection is connection:
            self.seats[number].connection, self._last_seen = None, time.monotonic()
            self._changed()

    async def answer(self, number: int, connection: Connection, request: Json) -> None:
        """Carry out a request, or raise `ValueError` and change nothing."""
        kind = one_of("request", request.get("type"), REQUESTS)
        if self.seats[number].connection is not connection:
            raise ValueError("This window no longer has the seat.")
        if kind in HOSTS_REQUESTS and number != HOST:
            raise ValueError("Only the host can do that.")
        match kind:
            case "hint":
                return connection.send(await self._hint(number, request))
            case "move":
                if not isinstance(cards := request.get("cards"), list):
                    raise ValueError("A move is a list of cards.")
                self._move(number, request.get("moment"), [*map(Card, cards)])
            case "rename":
                self.seats[number].name = read_name(request.get("name"))
            case "setup":
                self._arrange(self.config.read_setup(request))
            case "start":
                if self.match and not self.match.game.over:
                    raise ValueError("The match has already started.")
                self._start()
            case "hand_over":
                seat = self.seats[whole_number("seat", request.get("seat"), 0, SEATS - 1)]
                if seat.connection:
                    raise ValueError(f"{seat.name} is at the table.")
                seat.handed_over = True
        self._changed()

    def _arrange(self, setup: Setup) -> None:
        self.setup, self.match = setup, None
        self.seats[HOST].name = setup.name
        for steps, opponent in enumerate(setup.opponents, 1):
            seat = self.seats[seat_after(HOST, steps)]
            seat.name, seat.choice, seat.handed_over = opponent.name, opponent.policy, False
            if opponent.friend:
                seat.reserve()
            else:
                seat.vacate()
        if not any(opponent.friend for opponent in setup.opponents):
            self._start()

    def _start(self) -> None:
        self._matches += 1
        self.match = Match(self._matches, self.setup.rules, self.config.next_seed())
        for number, seat in enumerate(self.seats):
            seat.policy = self.config.offered.draw(seat.choice)
            seat.handed_over = number != HOST and seat.connection is None

    def _running_match(self) -> Match:
        if self.match is None:
            raise ValueError("The match has not started.")
        return self.match

    def _move(self, number: int, moment: object, cards: list[Card]) -> None:
        match = self._running_match()
        if hand := match.move(number, moment, cards):
            try:
                if self.config.record_hand:
                    self.config.record_hand(hand, [seat.recorded_name for seat in self.seats])
            except OSError as error:
                log.error("A hand could not be recorded: %s", error)
                self._tell_everyone("This hand could not be added to the record.")
            if not match.game.over:
                self._show_everyone()
                match.deal_on()

    async def _hint(self, number: int, request: Json) -> Json:
        match, policy, moment = self._running_match(), request.get("policy"), request.get("moment")
        match.check_turn(number, moment)
        advice = await self.config.offered.advise(policy, match.game, number, explain=True)
        return {"type": "hint", "moment": moment, "policy": policy, **advice.as_json()}

    def _changed(self) -> None:
        self._show_everyone()
        if self._bots is None or self._bots.done():
            self._bots = asyncio.create_task(self._play_bots())

    def _awaited_bots(self) -> list[int]:
        return [n for n in self.match.awaited if self.seats[n].is_bot] if self.match else []

    async def _play_bots(self) -> None:
        while (match := self.match) and (bots := self._awaited_bots()):
            number, moment = bots[0], match.moment
            seat = self.seats[number]
            policy = seat.policy
            slow = f"{seat.name} is still thinking. A policy's first move may take a minute."
            warning = asyncio.get_running_loop().call_later(LONG_THOUGHT, self._tell_everyone, slow)
            try:
                advice = await self.config.offered.advise(policy, match.game, number)
            except PolicyFailed:
                if policy == STAND_IN:
                    return
                if match is self.match:
                    seat.choice = seat.policy = STAND_IN
                    self._tell_everyone(f"{seat.name}'s policy failed, so {STAND_IN} takes over.")
                continue
            finally:
                warning.cancel()
            # While the bot thought, its friend may have come back or a new match begun.
            if match is self.match and moment == match.moment and number in self._awaited_bots():
                self._move(number, moment, advice.cards)
                self._show_everyone()

    def _tell_everyone(self, message: str) -> None:
        for seat in self.seats:
            if seat.connection:
                seat.connection.send({"type": "notice", "message": message})

    def _show_everyone(self) -> None:
        for number, seat in enumerate(self.seats):
            if seat.connection:
                seat.connection.send(self._seen_by(number))

    def _seen_by(self, number: int) -> Json:
        over = self.match is not None and self.match.game.over
        inviting = number == HOST
        return {
            "type": "table",
            "you": number,
            "host": HOST,
            "preset": self.setup.preset,
            "target": self.setup.rules.target,
            "seats": [seat.describe(over) for seat in self.seats],
            "invitations": [s.token if inviting and not s.connection else None for s in self.seats],
            "match": self.match and self.match.seen_by(number),
        }
