"""Asking a policy what it would pass or play, without holding up the server."""

import asyncio
import functools
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from hearts_env.cards import Card
from hearts_env.engine.cards import PASS_SIZE
from hearts_env.game import Game
from hearts_env.policies import Policy
from hearts_env.view import View, Views
from hearts_env.web.scenes import Json, names

log = logging.getLogger(__name__)


class PolicyFailed(ValueError):
    """Its message is safe to show to any seat. The cause may name cards, so it is only logged."""


class PolicyThread:
    """A policy with a thread to itself, so that it need not be quick or thread-safe."""

    def __init__(self, name: str, make: Callable[[], Policy]) -> None:
        self.name = name
        self._policy = functools.cache(make)
        self._thread = ThreadPoolExecutor(1, "hearts-policy")

    async def advise(self, game: Game, seat: int, *explanations: str) -> Json:
        """The `cards` that it would choose for a seat, which it learns from that seat's view.

        An explanation is a method of the policy that rates each card, such as "probabilities".
        """
        thought = self._thread.submit(self._advise, at_turn(game, seat), explanations)
        try:
            return await asyncio.wrap_future(thought)
        except Exception as error:
            log.error("The policy %s failed: %r", self.name, error)
            raise PolicyFailed(f"The policy {self.name} failed to choose a card.") from error

    def _advise(self, game: Game, explanations: tuple[str, ...]) -> Json:
        policy, view, cards = self._policy(), game.view(), []
        ratings = {method: _ratings(policy, method, view) for method in explanations}
        for _ in range(PASS_SIZE if view.passing else 1):
            cards.append(Card(policy.choose(game.view())))
            game.play(cards[-1])
        return {"cards": names(sorted(cards)), **ratings}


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
