"""The base of every policy that gives each card a score. A subclass implements `scores`."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, Unimplemented
from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.encoders import BuiltInEncoder
from hearts_env.engine.cards import CARDS, without_lowest
from hearts_env.engine.randomness import checked_seed, fold_in, pick_fraction, random_key
from hearts_env.engine.rules import move_number
from hearts_env.engine.state import SeatView
from hearts_env.game.view import View, Views
from hearts_env.policies.protocol import BuiltIn, on_turn

CLOSE_CALL = 2e-4  # as a share of the top score; well above its rounding in single precision
HUGE = 1e30  # stands for an infinite score, so that scores can be subtracted
NOT_A_NUMBER = -1


def checked_temperature(value: float) -> float:
    number = isinstance(value, numbers.Real) and not isinstance(value, bool)
    if not (number and 0 <= value < HUGE):
        raise BadValue(f"temperature must be a finite number of at least 0, not {value!r}.")
    return float(value)


class ScoringPolicy(BuiltIn):
    """A policy that gives each card a score: `expert`, a checkpoint, or one from `as_policy`.

    At a temperature of 0 it plays the legal card that it scores highest. Above 0 it draws from the
    softmax of the scores divided by the temperature. A PPO agent was trained at 1. Q-values are in
    units of reward or in points, so they need a temperature of their own.

    A draw is a hash of the seed, the `View.key` and the move, so batch size and threads do not
    change it. The compiled `cards` network gives the same scores to the last bit in any batch.
    PyTorch and ONNX Runtime round differently in each, so a file's close calls are scored again,
    alone or in double precision. Other hardware may still tip a near tie.
    """

    def __init__(self, name: str, temperature: float = 0, seed: int | None = 0) -> None:
        self.name, self.temperature = name, temperature
        self._seed = checked_seed(seed)
        self.rng_key = random_key(self._seed, "temperature")

    @property
    def seed(self) -> int:
        """The seed of its draws."""
        return self._seed

    @property
    def remembers(self) -> bool:  # type: ignore[override]
        """Of all that goes into a score, only a user's `encoder` is shown the key."""
        return not isinstance(getattr(self, "encoder", None), BuiltInEncoder)

    @property
    def temperature(self) -> float:
        """The temperature of its draws, or 0 if it plays its best card. It may be set."""
        return self._temperature

    @temperature.setter
    def temperature(self, value: float) -> None:
        self._temperature = checked_temperature(value)

    def scores(self, views: Views) -> NDArray[Any]:
        """(n, 52), for one or more views that are on turn. Illegal cards' scores are ignored."""
        raise Unimplemented(f"{self.name} must implement scores(views).")

    def exact_scores(self, views: Views) -> NDArray[Any] | None:
        """Scores that settle close calls, if those of `scores` round differently in each batch."""
        return None

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        batch = on_turn(views)
        if not len(batch):
            return np.zeros(0, np.int64)
        cards, close = self._pick(batch, self.scores(batch))
        if close is not None and (exact := self.exact_scores(batch[close])) is not None:
            cards[close] = self._pick(batch[close], exact)[0]
        return cards

    def probabilities(self, views: Iterable[View]) -> NDArray[np.float32]:
        """Give the chance of each card: the softmax of the scores over the temperature.

        A policy that plays its best card gives the chances at a temperature of 1.

        Args:
            views: `Views`, or a list of views, each of a seat to move.

        Returns:
            An array of shape `(n, 52)`, with exactly 0 for an illegal card.

        Raises:
            ValueError: A view has no legal card, or a legal card's score is NaN.
        """
        batch = on_turn(views)
        if not len(batch):
            return np.zeros((0, CARDS), np.float32)
        scores = self._checked(batch, self.scores(batch))
        scores = np.where(batch.action_mask, scores.clip(-HUGE, HUGE), -np.inf)
        if np.isnan(scores).any():
            raise self.divergence_error()
        with np.errstate(over="ignore"):
            weights = np.exp((scores - scores.max(1, keepdims=True)) / (self.temperature or 1))
        return (weights / weights.sum(1, keepdims=True)).astype(np.float32)

    def _pick(self, views: Views, scores: Any) -> tuple[NDArray[np.int64], Any]:
        """The cards, and a mask of the close calls if there are any."""
        scores = self._checked(views, scores)
        cards, close = np.empty(len(scores), np.int64), np.empty(len(scores), np.bool_)
        calls = _pick_cards(views.packed, scores, self._temperature, self.rng_key, cards, close)
        if calls == NOT_A_NUMBER:
            raise self.divergence_error()
        return cards, close if calls else None

    def _checked(self, views: Views, scores: Any) -> NDArray[np.float64]:
        if isinstance(scores, tuple | dict):
            raise BadValue(f"{self.name} must return the cards' scores alone, in one array.")
        scores = np.asarray(scores, np.float64, order="C")
        if scores.shape != (len(views), CARDS):
            raise BadValue(
                f"{self.name} returned shape {scores.shape} where {(len(views), CARDS)} was "
                f"expected: a score for each of the {CARDS} cards."
            )
        return scores

    def divergence_error(self) -> BadValue:
        return BadValue(f"{self.name} scored a legal card as NaN. Has training diverged?")


@helper
def draw_for_card(view: SeatView, rng_key: int, card: int) -> float:
    """The fraction, above 0 and below 1, that a card's Gumbel noise is made from."""
    draws = fold_in(rng_key ^ view.key, move_number(view))
    return max(pick_fraction(fold_in(draws, card)), 1 / HUGE)


@kernel
def _pick_cards(
    views: Rows, scores: NDArray, temperature: float, rng_key: int, cards: NDArray, close: NDArray
) -> int:
    """Returns the number of close calls. The best score after Gumbel noise is a softmax's draw."""
    close_calls = 0
    for row in range(len(views)):
        view, top, best, second = views[row], -HUGE, -math.inf, -math.inf
        legal = view.legal
        while legal:
            score, legal = scores[row, lowest(legal)], without_lowest(legal)
            if math.isnan(score):
                return NOT_A_NUMBER
            top = max(top, min(score, HUGE))
        legal = view.legal
        while legal:
            card, legal = lowest(legal), without_lowest(legal)
            score = min(max(scores[row, card], -HUGE), HUGE)
            if temperature:
                fraction = draw_for_card(view, rng_key, card)
                score = score - top - temperature * math.log(-math.log(fraction))
            if score > best:
                cards[row] = card
            best, second = max(best, score), max(second, min(best, score))
        close[row] = best - second < CLOSE_CALL * abs(top)
        close_calls += close[row]
    return close_calls
