"""The moves that are still in the running for one decision, and what each is thought to gain.

Every move is measured against the network's favourite, world by world. Its mean gain is shrunk
towards a prior, so that the best of several noisy estimates is not too large. The prior is in units
of the stakes, the root mean square of those gains, so it suits points and chances alike. Its
constants were fitted to searches of `expert-v1`'s self-play.
"""

import math

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.cards import CARDS
from hearts_env.game.view import View
from hearts_env.search.outcomes import WORTH_OF_A_WIN, hands_left_at, may_end_match

# The prior. A move's gap is how far the log of the network's chance for it is behind the best.
LOSS_A_GAP = 25.0  # over the square of the cards left to play
SPREAD, SPREAD_BY_THE_END, SPREAD_A_GAP, WIDEST_GAP = 0.02, 0.55, 0.004, 30.0
ENDING_SPREAD = 0.4  # at least, in a hand that may end the match, which the network plays badly
SURPRISE = 5.0  # a miss by the prior of more than so many variances of the noise widens it

SHARED_POOL = 1.2  # how much the variance grows because several worlds come from one pool
UNSEEN_VARIANCE = 25.0  # of a rare result, which is taken to be in the next world
FEWEST_WORLDS = 16  # before any move is dropped, since a round may be thinned to a single world
MARGIN = 1.4  # standard errors that are added to a move's gain before it is dropped
LEAST_GAIN = 11.0  # that a move must hope for to stay in the race, over the root of `worlds`


class Race:
    """`moves` has a row of cards for each, and the network's favourite is the first."""

    def __init__(
        self, view: View, moves: NDArray[np.int64], gaps: NDArray[np.float64], worlds: int
    ) -> None:
        self.view, self.moves, self._least_gain = view, moves, LEAST_GAIN / math.sqrt(worlds)
        self.leader = moves[0]
        self._gaps, self._results, self._weights = gaps, np.empty((len(moves), 0)), np.empty(0)
        self._cards_left = CARDS - len(view.plays)
        self._counts_wins = hands_left_at(view) is not None
        spread = SPREAD + SPREAD_BY_THE_END * len(view.plays) / CARDS
        self._spread = max(spread, ENDING_SPREAD * may_end_match(view))

    def add(self, results: NDArray[np.float64], weights: NDArray[np.float64]) -> None:
        """Take in what each move was worth in some further worlds, as (moves, worlds)."""
        self._results = np.hstack([self._results, results])
        self._weights = np.hstack([self._weights, weights])

    def gains(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """What each move gains on the favourite, and the variance of that estimate."""
        if not (worlds := self._results.shape[1]):
            return np.zeros(len(self.moves)), np.zeros(len(self.moves))
        gains, shares = self._results - self._results[0], self._weights / self._weights.sum()
        # The variance is not weighted, because one heavy world would hide it.
        means, noise = (gains * shares).sum(1), SHARED_POOL * gains.var(1) * (shares**2).sum()
        stakes, loss = np.sqrt((gains**2).mean(1)), LOSS_A_GAP * self._gaps / self._cards_left**2
        priors = -stakes * loss / (1 + loss)
        spreads = stakes * (self._spread + SPREAD_A_GAP * self._gaps.clip(0, WIDEST_GAP))
        doubt = np.maximum(spreads**2, (means - priors) ** 2 - SURPRISE * noise)
        has_say = (noise > 0) & ~self._is_certain()
        trust = np.divide(doubt, doubt + noise, out=np.ones_like(noise), where=has_say)
        return priors + trust * (means - priors), trust * noise + UNSEEN_VARIANCE / worlds**2

    def _is_certain(self) -> NDArray[np.bool_]:
        """Whether the move always wins the match, or the favourite always loses it."""
        always_wins = (self._results == WORTH_OF_A_WIN).all(1)
        always_loses = not self._results[0].any()
        return self._counts_wins & (always_wins | always_loses)

    def drop_hopeless(self) -> None:
        gains, variances = self.gains()
        first, variances[0] = gains.argmax(), 0
        hopes = gains + MARGIN * np.sqrt(variances + variances[first])
        kept = hopes >= gains[first] + self._least_gain
        kept |= len(self._weights) < FEWEST_WORLDS
        kept[first] = True
        kept[0] |= kept.sum() > 1  # the others are measured against it
        self.leader, self.moves = self.moves[first], self.moves[kept]
        self._gaps, self._results = self._gaps[kept], self._results[kept]
