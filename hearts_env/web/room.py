"""One table in the browser: four seats, their match, and what each browser may ask for."""

import asyncio
import collections
import dataclasses
import logging
import math
import time
from typing import Any

from hearts_env.common.errors import BadValue, one_of, whole_number
from hearts_env.engine.cards import SEATS, seat_after
from hearts_env.game.cards import Card
from hearts_env.game.game import Game, Hand
from hearts_env.web.advice import PolicyFailed
from hearts_env.web.config import PlayConfig, TableSetup, check_names, read_name
from hearts_env.web.match import Match
from hearts_env.web.policies import STAND_IN, draw_level
from hearts_env.web.replay import History
from hearts_env.web.scenes import Json
from hearts_env.web.seats import HOST, REPLACED, Connection, Seat

SLOW_MOVE = 6  # seconds. A bot that takes longer is usually compiling a kernel.
REQUESTS = ("move", "hint", "rename", "setup", "start", "hand_over", "take_back", "leave", "ping")
FROM_HOST = [seat_after(HOST, steps) for steps in range(SEATS)]  # the order of a set-up
MOST_WITHDRAWN = 64

log = logging.getLogger(__name__)


class Room:
    def __init__(self, config: PlayConfig, setup: TableSetup) -> None:
        self.config = config
        self.seats = [Seat() for _ in range(SEATS)]
        self.seats[HOST].reserve()
        self.match: Match | None = None  # None while the host waits for friends
        self.history = History(config.offered)
        self.withdrawn = collections.deque[str](maxlen=MOST_WITHDRAWN)  # tokens of former guests
        self._matches = 0
        self._policies = config.offered.threads()
        self._last_seen = time.monotonic()
        self._bots: asyncio.Task[None] | None = None
        self._arrange(setup)

    @property
    def idle_seconds(self) -> float:
        present = any(seat.connection for seat in self.seats)
        return 0 if present else time.monotonic() - self._last_seen

    def sit(self, number: int, connection: Connection, window: object = None) -> None:
        """The newest window gets the seat, even back from a bot.

        One that is only reconnecting says which `window` it is, and is no newer for that.
        """
        seat = self.seats[number]
        if window is None:
            seat.window += 1
        elif window != seat.window:
            return connection.dismiss(*REPLACED)
        if seat.connection:
            seat.connection.dismiss(*REPLACED)
        seat.connection = connection
        seat.take()
        where = {"server": self.config.server_id, "replay": f"replay/{self.history.token}/"}
        connection.send({"type": "seated", "token": seat.token, "window": seat.window, **where})
        self._changed()

    def leave(self, number: int, connection: Connection) -> None:
        if self.seats[number].connection is connection:
            self.seats[number].connection, self._last_seen = None, time.monotonic()
            self._changed()

    def answer(self, number: int, connection: Connection, request: Json) -> None:
        """Carry out a request, or raise `ValueError` and change nothing."""
        kind, seat = one_of("request", request.get("type"), REQUESTS), self.seats[number]
        if seat.connection is not connection:
            raise BadValue("This window no longer has the seat.")
        match kind:
            case "ping":
                return connection.send({"type": "pong"})
            case "hint":
                return self._ask_for_hint(number, connection, request)
            case "move":
                if not isinstance(cards := request.get("cards"), list):
                    raise BadValue("A move is a list of cards.")
                if seat.handed_over:
                    raise BadValue("A bot is playing for you. Take your seat back first.")
                self._move(number, request.get("moment"), cards)
            case "rename":
                self._rename(number, read_name(request.get("name")))
                connection.send({"type": "renamed", "name": seat.name})
            case "setup":
                if number != HOST:
                    raise BadValue("Only the host can do that.")
                self._arrange(self.config.read_setup(request))
            case "start":
                if self._in_play:
                    raise BadValue("The match has already started.")
                if number != HOST and self.seats[HOST].connection and not self.seats[HOST].is_bot:
                    raise BadValue("Only the host can do that.")
                self._start()
            case "hand_over":
                self._hand_over(whole_number("seat", request.get("seat"), 0, SEATS - 1), number)
            case "take_back":
                seat.take()
            case "leave":
                seat.handed_over |= self._in_play
                self._announce(f"{seat.name} has left the table.", except_to=number)
        self._changed()

    @property
    def _in_play(self) -> bool:
        return self.match is not None and not self.match.game.over

    def _rename(self, number: int, name: str) -> None:
        names = [name if each == number else self.seats[each].name for each in FROM_HOST]
        check_names(names, alone=not self.setup.has_friends)
        self.seats[number].name, self.seats[number].chose_name = name, True

    def _arrange(self, setup: TableSetup) -> None:
        others = [*zip((self.seats[each] for each in FROM_HOST[1:]), setup.opponents, strict=True)]
        names = [seat.name if seat.chose_name and new.friend else new.name for seat, new in others]
        check_names([setup.name, *names], alone=not setup.has_friends)
        if self._in_play:
            self._announce(f"{setup.name} has ended the match to set up a new one.", HOST)
        self.setup, self.match = setup, None
        self.seats[HOST].name, self.seats[HOST].handed_over = setup.name, False
        for (seat, opponent), name in zip(others, names, strict=True):
            if opponent.friend:
                seat.reserve()
            elif seat.token:
                self.withdrawn.append(seat.token)
                seat.vacate()
            seat.name, seat.choice, seat.handed_over = name, opponent.policy, False
        if not setup.has_friends:
            self._start()

    def _start(self) -> None:
        if self._bots:
            self._bots.cancel()  # one of the last match's may still be thinking
        self._bots = None
        self._matches += 1
        self.match = Match(self._matches, self.setup.rules, self.config.next_seed())
        for seat in self.seats:
            seat.policy, seat.bot_moved = draw_level(seat.choice), False
            seat.handed_over = seat.connection is None

    def _grace(self, number: int) -> int | None:
        """Seconds until the others may give a seat to its bot. None if no clock is running."""
        seat = self.seats[number]
        if seat.is_bot or self.match is None or self.match.game.over:
            return None
        if not seat.connection:
            return 0
        if number not in self.match.awaited:
            return None
        waited = time.monotonic() - max(self.match.moment_began, seat.seated_at)
        return max(0, math.ceil(self.config.move_time - waited))

    def _hand_over(self, number: int, asker: int) -> None:
        seat = self.seats[number]
        if not self._in_play:
            raise BadValue("No match is being played.")
        if seat.is_bot:
            return  # two people asked at once
        if number != asker and self._grace(number) != 0:
            raise BadValue(f"{seat.name} is at the table, and still has time to move.")
        seat.handed_over = True
        self._announce(f"A bot now plays for {seat.name}.", except_to=asker)

    def _running_match(self) -> Match:
        if self.match is None:
            raise BadValue("The match has not started.")
        return self.match

    def _move(self, number: int, moment: object, cards: list[Any]) -> None:
        match, seat = self._running_match(), self.seats[number]
        hand = match.move(number, moment, [*map(Card, cards)])
        seat.bot_moved |= seat.is_bot
        if hand:
            self._record(hand)
            for bot, policy in match.bots:
                self._policies[policy].finish_hand(match.final_view(bot), match.game.over)
            if match.game.over:
                self.history.tell_secrets(len(match.sheet))
                self._keep_results()
            else:
                self._show_everyone()
                match.deal_on()

    def _keep_results(self) -> None:
        """Each person can look at a match's end again once the table has moved on."""
        for number, seat in enumerate(self.seats):
            if seat.token:
                table = self._seen_by(number)
                seat.result = {key: table[key] for key in ("you", "target", "seats", "finished")}
                seat.result["match"] = {key: table["match"][key] for key in ("sheet", "winners")}

    def _record(self, hand: Hand) -> None:
        self.history.add(hand, self.seats)
        try:
            if self.config.record_hand:
                self.config.record_hand(hand, [seat.recorded_name for seat in self.seats])
        except OSError as error:
            log.error("A hand could not be recorded: %s", error)
            self._announce("This hand could not be added to the record.")
        for seat in self.seats:
            seat.bot_moved = False

    def _ask_for_hint(self, number: int, connection: Connection, request: Json) -> None:
        """The hint follows when it is ready. Moves and pings are answered in the meantime."""
        match, moment = self._running_match(), request.get("moment")
        match.check_turn(number, moment)
        policy = self.history.advisers[self.config.offered.find(request.get("policy"))]

        async def give_hint(game: Game) -> None:
            try:
                advice = await policy.hint(game, number)
                connection.send({"type": "hint", "moment": moment, "policy": policy.name, **advice})
            except PolicyFailed as error:
                connection.send({"type": "refused", "message": str(error)})

        if connection.hint:
            connection.hint.cancel()
        connection.hint = asyncio.create_task(give_hint(match.game.copy()))

    def _changed(self) -> None:
        self._show_everyone()
        if self._bots is None or self._bots.done():
            self._bots = asyncio.create_task(self._play_bots())

    def _awaited_bots(self) -> list[int]:
        # Four bots would finish the match before anyone could come back to it.
        if self.match is None or all(seat.is_bot for seat in self.seats):
            return []
        return [number for number in self.match.awaited if self.seats[number].is_bot]

    async def _play_bots(self) -> None:
        while (match := self.match) and (bots := self._awaited_bots()):
            number, moment = bots[0], match.moment
            seat = self.seats[number]
            policy = seat.policy
            slow = f"{seat.name} is still thinking. A policy's first move may take a minute."
            warning = asyncio.get_running_loop().call_later(SLOW_MOVE, self._announce, slow)
            match.bots[number, policy] = None
            try:
                cards = await self._policies[policy].play(match.game, number)
            except PolicyFailed:
                del match.bots[number, policy]
                if policy == STAND_IN:
                    return
                if match is self.match:
                    seat.choice = seat.policy = STAND_IN
                    self._announce(f"{seat.name}'s policy failed, so {STAND_IN} takes over.")
                continue
            finally:
                warning.cancel()
            # While the bot thought, its friend may have come back or a new match begun.
            if match is self.match and moment == match.moment and number in self._awaited_bots():
                self._move(number, moment, cards)
                self._show_everyone()

    def _announce(self, message: str, except_to: int | None = None) -> None:
        for number, seat in enumerate(self.seats):
            if seat.connection and number != except_to:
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
            "short": self.setup.short,
            "rules": dataclasses.asdict(self.setup.rules),
            "opponents": [opponent._asdict() for opponent in self.setup.opponents],
            "seats": [seat.describe(over) for seat in self.seats],
            "grace": [*map(self._grace, range(SEATS))],
            "invitations": [s.token if inviting and not s.connection else None for s in self.seats],
            "finished": len(self.history.store),
            "match": self.match and self.match.seen_by(number),
            "result": None if over else self.seats[number].result,
        }
