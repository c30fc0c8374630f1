"""Asking a policy what it would pass or play, without holding up the server."""

import asyncio
import functools
import json
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from hearts_env.arena.review.judge import Judge, can_judge, choice, unit_of
from hearts_env.common.errors import BadValue
from hearts_env.game.cards import Card
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.policies import Policy
from hearts_env.policies.catching_up import caught_up
from hearts_env.policies.protocol import EPISODE_HOOK, HAND_HOOK, forget, tell
from hearts_env.web.scenes import Json, names
from hearts_env.web.tags import card_probabilities, card_values, rounded

log = logging.getLogger(__name__)


class PolicyFailed(BadValue):
    """Its message is safe to show to any seat. The cause may name cards, so it is only logged."""


class PolicyThread:
    """A policy with a thread to itself, so that it need not be quick or thread-safe."""

    def __init__(self, name: str, make: Callable[[], Policy], seed: int | None) -> None:
        self.name = name
        self._policy = policy = functools.cache(make)
        self._judge = functools.cache(lambda: Judge(policy(), seed))
        self._thread = ThreadPoolExecutor(1, "hearts-policy")
        # It stands by its hints, so that following one is no mistake even if it chooses by chance.
        self._hints: dict[str, Json] = {}

    async def play(self, game: Game, seat: int) -> list[str]:
        """Its cards for a seat that it plays, which it learns from that seat's view."""
        return await self._think(self._play, at_turn(game, seat))

    def finish_hand(self, view: View, is_last: bool) -> None:
        """Show it the end of a hand that it played, before it is asked anything more."""
        self._thread.submit(self._finish_hand, Views.of([view]), is_last)

    async def hint(self, game: Game, seat: int) -> Json:
        """The `cards` that it would choose for somebody else's seat, and its `probabilities`.

        A judge adds `values` against its own choice, and their `unit`.
        """
        return await self._think(self._hint, at_turn(game, seat))

    async def compare(self, game: Game, seat: int, played: Sequence[Card], brief: bool) -> Json:
        """As a hint, to which a judge adds the `cost` of what was played.

        `brief` leaves out the values, so that a move that the judge agrees with takes little time.
        """
        return await self._think(self._compare, at_turn(game, seat), played, brief)

    async def _think(self, *task: Any) -> Any:
        try:
            return await asyncio.wrap_future(self._thread.submit(*task))
        except Exception as error:
            log.error("The policy %s failed: %r", self.name, error)
            raise PolicyFailed(f"The policy {self.name} failed to choose a card.") from error

    def _play(self, game: Game) -> list[str]:
        return names(choice(self._policy(), game))

    def _finish_hand(self, views: Views, is_last: bool) -> None:
        try:
            tell(self._policy(), HAND_HOOK, views)
            if is_last:
                tell(self._policy(), EPISODE_HOOK, views)
                forget(self._policy(), views)
        except Exception as error:
            log.error("The policy %s failed at the end of a hand: %r", self.name, error)

    def _advice(self, game: Game) -> Json:
        if hint := self._hints.get(_position(game)):
            return hint
        policy = self._policy()
        with caught_up(policy, game) as position:
            cards = self._play(position)
        return {"cards": cards, "probabilities": card_probabilities(policy, game)}

    def _hint(self, game: Game) -> Json:
        advice = self._hints[_position(game)] = self._advice(game)
        if not can_judge(self._policy()):
            return advice
        values = card_values(self._judge(), game, [*map(Card, advice["cards"])])
        return advice | {"unit": unit_of(self._policy(), game.view()), "values": rounded(values)}

    def _compare(self, game: Game, played: Sequence[Card], brief: bool) -> Json:
        advice, view = self._advice(game), game.view()
        if not can_judge(self._policy()) or len(view.legal) == 1:
            return advice
        judge, best = self._judge(), [*map(Card, advice["cards"])]
        cost = judge.verdict(game, played, best).cost
        verdict = {"unit": unit_of(self._policy(), view), "cost": round(cost, 4)}
        if not brief:
            values = card_values(judge, game, best)
            # A card that was passed shows the cost of that pass, and not of a better one with it.
            values |= dict.fromkeys({*played} - {*best}, -cost)
            verdict["values"] = rounded(values)
        return advice | verdict


def _position(game: Game) -> str:
    """The mover's view, which is the same in play and in a replay."""
    return json.dumps(game.view().to_dict())


def at_turn(game: Game, seat: int) -> Game:
    """A copy in which the seats before `seat` have passed. Its view cannot tell which cards."""
    game = game.copy()
    while game.view().passing and game.turn != seat:
        game.play(game.legal_cards()[0])
    return game
