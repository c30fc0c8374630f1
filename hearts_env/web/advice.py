"""Asking a policy what it would pass or play, without holding up the server."""

import asyncio
import functools
import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

from hearts_env.arena.review.judge import Judge, can_judge, choice
from hearts_env.common.errors import BadValue
from hearts_env.game.cards import Card
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.policies import Policy
from hearts_env.policies.catching_up import caught_up
from hearts_env.policies.protocol import EPISODE_HOOK, HAND_HOOK, forget, tell
from hearts_env.web.scenes import Json, names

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

    async def play(self, game: Game, seat: int) -> list[str]:
        """Its cards for a seat that it plays, which it learns from that seat's view."""
        return await self._think(self._play, at_turn(game, seat))

    def finish_hand(self, view: View, is_last: bool) -> None:
        """Show it the end of a hand that it played, before it is asked anything more."""
        self._thread.submit(self._finish_hand, Views.of([view]), is_last)

    async def advise(self, game: Game, seat: int, *explanations: str) -> Json:
        """The `cards` that it would choose for somebody else's seat.

        An explanation is a method of the policy that rates each card, such as "probabilities".
        """
        return await self._think(self._advise, at_turn(game, seat), explanations)

    async def compare(self, game: Game, seat: int, played: Sequence[Card], brief: bool) -> Json:
        """Advice. A judge adds the `cost` of what was played, and `values` against its own pick.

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

    def _advise(self, game: Game, explanations: Sequence[str]) -> Json:
        policy = self._policy()
        with caught_up(policy, game) as position:
            ratings = {each: _ratings(policy, each, position.view()) for each in explanations}
            return {"cards": self._play(position), **ratings}

    def _compare(self, game: Game, played: Sequence[Card], brief: bool) -> Json:
        advice, view = self._advise(game, ["probabilities"]), game.view()
        if not can_judge(self._policy()) or len(view.legal) == 1:
            return advice
        judge, best = self._judge(), [*map(Card, advice["cards"])]
        advice["cost"] = round(judge.verdict(game, played, best).cost, 4)
        if not brief:
            values = judge.values(view)
            level = max(values[card] for card in best)
            advice["values"] = {str(card): round(values[card] - level, 4) for card in values}
        return advice


def _ratings(policy: Policy, method: str, view: View) -> dict[str, float] | None:
    if not (rate := getattr(policy, method, None)):
        return None
    row = np.asarray(rate(Views.of([view]))[0], float)
    return {str(card): round(float(row[card]), 4) for card in view.legal if np.isfinite(row[card])}


def at_turn(game: Game, seat: int) -> Game:
    """A copy in which the seats before `seat` have passed. Its view cannot tell which cards."""
    game = game.copy()
    while game.view().passing and game.turn != seat:
        game.play(game.legal_cards()[0])
    return game
