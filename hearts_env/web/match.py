"""A match as people play it: everyone passes at once, and a move says when it was chosen."""

import time
from collections.abc import Sequence

from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import PASS_SIZE, SEATS
from hearts_env.game.cards import Card
from hearts_env.game.game import Game, Hand
from hearts_env.game.rules import Rules
from hearts_env.game.view import View, Views
from hearts_env.records.replaying import position
from hearts_env.web import scenes
from hearts_env.web.advice import at_turn
from hearts_env.web.scenes import Json


class Match:
    def __init__(self, number: int, rules: Rules, seed: int | None) -> None:
        self.number = number
        self.game = Game(rules, "match", seed)
        self.sheet: list[Json] = []
        self.bots: dict[tuple[int, str], None] = {}  # each seat and policy that has been asked
        self.moment_began = time.monotonic()
        self._picks: dict[int, Sequence[Card]] = {}  # held back until all four seats have theirs
        self._last_hand: Game | None = None  # as it ended, until the table has been shown that

    @property
    def _shown(self) -> Game:
        return self._last_hand or self.game

    @property
    def moment(self) -> str:
        """Differs for every decision that a seat makes, so that a stale move can be told."""
        view = self._shown.view()
        step = "pass" if view.passing else len(view.plays)
        return f"{self.number}.{len(self.sheet)}.{step}"

    @property
    def awaited(self) -> list[int]:
        """The seats that may move now."""
        if self._last_hand or self.game.turn is None:
            return []
        if self.game.view().passing:
            return [seat for seat in range(SEATS) if seat not in self._picks]
        return [self.game.turn]

    def check_turn(self, seat: int, moment: object) -> None:
        if moment != self.moment:
            raise BadValue("The table has moved on since then.")
        if seat not in self.awaited:
            raise BadValue("It is not your turn.")

    def move(self, seat: int, moment: object, cards: Sequence[Card]) -> Hand | None:
        """Pass three cards or play one, or raise and change nothing. Returns a hand that it ends.

        The finished hand stays on the table until `deal_on`.
        """
        self.check_turn(seat, moment)
        passing = self.game.view().passing
        if len(cards) != (PASS_SIZE if passing else 1):
            raise BadValue("Pass three cards." if passing else "Play one card.")
        if passing:
            self._pass(seat, cards)
            return None
        self.game.play(cards[0])
        self.moment_began = time.monotonic()
        if len(self.game.hands) == len(self.sheet):
            return None
        hand = self.game.hands[-1]
        self._last_hand = position(hand)
        self.sheet.append(scenes.sheet_row(self._last_hand.view()))
        return hand

    def _pass(self, seat: int, cards: Sequence[Card]) -> None:
        trial = at_turn(self.game, seat)
        for card in cards:
            trial.play(card)
        self._picks[seat] = sorted(cards)
        if len(self._picks) == SEATS:
            for passer in range(SEATS):
                for card in self._picks.pop(passer):
                    self.game.play(card)
            self.moment_began = time.monotonic()

    def final_view(self, seat: int) -> View:
        """Of the hand that has just ended, under the key that the seat played it with."""
        views = Views.of([self._shown.view(seat)])
        views.packed["key"] = self.game.view(seat).key
        return views[0]

    def deal_on(self) -> None:
        self._last_hand = None

    def seen_by(self, seat: int) -> Json:
        view = self._shown.view(seat)
        scene = scenes.scene(view)
        if seat in self._picks:
            scene["passed"] = scenes.names(self._picks[seat])
        return {
            "number": self.number,
            "moment": self.moment,
            "awaited": self.awaited,
            "scene": scene,
            "sheet": list(self.sheet),
            "winners": scenes.winners(view) if self.game.over else None,
        }
