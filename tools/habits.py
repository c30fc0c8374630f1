"""Players who follow simple habits, each drawn at random, for the belief to learn from."""

import numpy as np
from numpy.typing import NDArray

from hearts_env import Card, Views
from hearts_env.engine.cards import CARDS, RANKS, SEATS, SUITS
from hearts_env.engine.state import PASSING
from hearts_env.game.view import masks_of

SUIT, RANK = np.divmod(np.arange(CARDS), RANKS)
HEIGHT, QUEEN = 4 * RANK / (RANKS - 1), Card("QS")
PLAIN = np.array([np.arange(CARDS) == QUEEN, (QUEEN.suit == SUIT) & (RANK > QUEEN % RANKS)])
PLAIN = np.vstack([PLAIN, np.eye(SUITS)[:, SUIT]]).astype(np.float32)
# What common sense makes of a card: its height if it cannot win the trick and if it can, that it
# cannot, its suit's length, and its being Q♠ or a spade above her. The four suits follow.
SENSE = np.pad(
    [
        [1, 1, 0, -1, 2, 2],  # passing
        [-1, -1, 0, -1, -3, -2],  # leading
        [1, -1, 4, 0, 0, 0],  # following suit
        [1, 1, 4, 0, -2, 1],  # the same, as the last to play
        [1, 1, 0, -1, 4, 2],  # discarding
    ],
    ((0, 0), (0, SUITS)),
)


class Habits:
    """Each of `n` players scores cards by weights of its own, and plays its best with some noise.

    They range from sensible to perverse, and from strict to sloppy.
    """

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        sense = (rng.random((n, 1, 1)) < 0.6) * rng.uniform(0.5, 2, (n, 1, 1))
        always = rng.normal(size=(n, 1, SENSE.shape[1])) * rng.random((n, 1, 1))
        always[..., 1] = always[..., 0]
        by_moment = rng.normal(size=(n, *SENSE.shape)) * rng.random((n, 1, 1))
        self._weights = (sense * SENSE + always + by_moment).astype(np.float32)
        self._noise, self._rng = rng.random((n, 1)) ** 3, rng

    def act(self, views: Views, players: NDArray[np.int64]) -> NDArray[np.int64]:
        packed, legal = views.packed, views.action_mask == 1
        top, place = packed["winning_card"][:, None], packed["play_count"] % SEATS
        follows = (place > 0)[:, None] & (top // RANKS == SUIT)
        following = np.where((legal & follows).any(1), 2 + (place == SEATS - 1), 4)
        moment = np.where(packed["phase"] == PASSING, 0, np.where(place == 0, 1, following))
        ducks = (place > 0)[:, None] & ~(follows & (np.arange(CARDS) > top))
        lengths = masks_of(packed["hand"]).reshape(-1, SUITS, RANKS).sum(2)[:, SUIT] / 3
        w = self._weights[players, moment]
        scores = np.where(ducks, w[:, :1] * HEIGHT + w[:, 2:3], w[:, 1:2] * HEIGHT)
        scores += w[:, 3:4] * lengths + w[:, 4:] @ PLAIN
        scores += self._noise[players] * self._rng.standard_normal(scores.shape, np.float32)
        return np.where(legal, scores, -np.inf).argmax(1)
