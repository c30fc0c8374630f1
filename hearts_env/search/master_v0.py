"""`master-v0`: races the cards that `expert-v1` likes best in sampled worlds."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.belief import Belief
from hearts_env.common.errors import whole_number
from hearts_env.encoders.cards_v1 import USUAL_TARGET
from hearts_env.encoders.position import LAST_HAND, LUCK, PACE
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.randomness import random_key
from hearts_env.engine.scoring import win_shares
from hearts_env.game.view import View, Views
from hearts_env.policies.protocol import BuiltIn, Policy, on_turn
from hearts_env.policies.scoring import ScoringPolicy
from hearts_env.search.heuristic_kernel import EXTRA_VARIANCE
from hearts_env.search.outcomes import WORTH_OF_A_WIN, edges, hands_left_at, may_end_match
from hearts_env.search.playouts import (
    PlayoutPlayer,
    Trial,
    best_alike,
    choices,
    play_out,
    stand_ins,
)
from hearts_env.search.worlds import draw_worlds

DEFAULT_WORLDS, MOST_WORLDS = 256, 1_000_000
# The search looks for the network's rare large mistakes, which a few worlds are enough to show. So
# it starts with several cards and a short round, and keeps a card only while it may gain something.
FIRST_ROUND, LONGEST_ROUND = 10, 500  # in worlds, which the belief draws ten at a time
MOST_CARDS, WIDEST_GAP = 4, 12.0  # the gap is in the network's scores, behind its best card
MARGIN = 1.4  # standard errors that are added to a card's mean before it is dropped
LEAST_GAIN = 0.16  # in points, for each card that a playout must play, over the root of `worlds`
# The network's scores count as this many worlds, and a unit of score as this many points.
PRIOR_WORLDS, POINTS_A_SCORE = 30, 0.12
POINTS_IN_A_MATCH = 0.2  # the weight of the edge, which guides a seat whose match is decided


class MasterV0(BuiltIn):
    """Monte Carlo search over at most `worlds` deals for each decision, drawn from the belief."""

    batch_size = 128

    def __init__(self, network: ScoringPolicy, seed: int, worlds: int = DEFAULT_WORLDS) -> None:
        self.name = "master-v0" if worlds == DEFAULT_WORLDS else f"master-v0:worlds={worlds}"
        self._worlds = whole_number("worlds", worlds, 1, MOST_WORLDS)
        self._network, self._seed = network, seed
        self._player, self._belief = PlayoutPlayer(network), Belief("neural-v0")

    def parts(self) -> list[Policy]:
        return [self._network]

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(on_turn(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        if not len(views):
            return np.zeros(0, np.int64)
        scores = self._network.scores(views)
        pairs = zip(views, best_alike(views, scores), strict=True)
        races = [_Race(view, its_scores, self._worlds) for view, its_scores in pairs]
        for worlds, seed in self._rounds():
            if not (running := [race for race in races if len(race.cards) > 1]):
                break
            trials = (self._trial(race.view, race.cards, worlds, seed) for race in running)
            for race, totals in zip(running, play_out(trials, self._player, threads), strict=True):
                race.add(worths(race.view, totals))
        return np.array([race.leader for race in races], np.int64)

    def values(self, views: Iterable[View]) -> NDArray[np.float64]:
        """(n, 52): each legal card's mean edge in this hand less the best card's, and else NaN.

        Every card is tried in all the worlds, so this takes longer than choosing one.
        """
        batch = on_turn(views)
        tried, sums = choices(batch), np.zeros((len(batch), CARDS))
        rows = np.flatnonzero(tried.sum(1) > 1).tolist()
        for worlds, seed in self._rounds():
            trials = (self._trial(batch[r], np.flatnonzero(tried[r]), worlds, seed) for r in rows)
            for row, totals in zip(rows, play_out(trials, self._player), strict=True):
                sums[row, tried[row]] += edges(batch[row], totals).sum(1)
        means = np.take_along_axis(sums, stand_ins(tried), 1) / self._worlds
        means[batch.action_mask == 0] = np.nan
        return means - np.fmax.reduce(means, axis=1, keepdims=True)

    def _trial(self, view: View, cards: NDArray[np.int64], worlds: int, seed: int) -> Trial:
        return Trial(draw_worlds(self._belief, self._player, view, worlds, seed), cards)

    def _rounds(self) -> Iterator[tuple[int, int]]:
        """Each round's number of worlds and its seed. A round is about half of all before it."""
        done = 0
        while done < self._worlds:
            half = FIRST_ROUND * max(done // (2 * FIRST_ROUND), 1)
            worlds = min(half, LONGEST_ROUND, self._worlds - done)
            yield worlds, abs(random_key(self._seed, f"master {done}"))
            done += worlds


def worths(view: View, totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """The edge in a single hand. In a match it is mostly the chance of winning."""
    if (hands_left := hands_left_at(view)) is None:
        return edges(view, totals)
    to_go = view.rules.target - totals.max(-1, keepdims=True)
    hands_to_come = (to_go / (PACE * USUAL_TARGET)).clip(0, hands_left)
    luck = LUCK * USUAL_TARGET * np.sqrt(hands_to_come + LAST_HAND)
    odds = np.exp((totals.min(-1, keepdims=True) - totals) / luck)
    shares = win_shares(totals.reshape(-1, SEATS)).reshape(totals.shape)
    chances = np.where((to_go <= 0) | (hands_left == 0), shares, odds / odds.sum(-1, keepdims=True))
    return WORTH_OF_A_WIN * chances[..., view.seat] + POINTS_IN_A_MATCH * edges(view, totals)


class _Race:
    """The cards still in the running for one decision, and their results world by world."""

    def __init__(self, view: View, scores: NDArray[np.float64], worlds: int) -> None:
        # Searching the pass would cost the most and gain the least.
        cards = np.argsort(-scores, kind="stable")[: 1 if view.passing else MOST_CARDS]
        # The network knows the last hand of a match least well, so there no card is too far behind.
        gap = np.inf if may_end_match(view) else WIDEST_GAP
        self.view, self.cards = view, cards[scores[cards] > scores.max() - gap]
        self._priors = PRIOR_WORLDS * POINTS_A_SCORE * scores[self.cards]
        self._least_gain = LEAST_GAIN * (CARDS - len(view.plays)) / math.sqrt(worlds)
        self._results = np.empty((len(self.cards), 0))
        self.leader = self.cards[0]

    def add(self, results: NDArray[np.float64]) -> None:
        """Take in a round's (cards, worlds) results, and drop the cards that are too far behind."""
        results = np.hstack([self._results, results])
        worlds = results.shape[1]
        means = (self._priors + results.sum(1)) / (worlds + PRIOR_WORLDS)
        first = means.argmax()
        variances = (results - results[first]).var(1) + EXTRA_VARIANCE / worlds
        upper_bounds = means + MARGIN * np.sqrt(variances / (worlds + PRIOR_WORLDS))
        kept = upper_bounds >= means[first] + self._least_gain
        kept[first] = True
        self.leader, self.cards = self.cards[first], self.cards[kept]
        self._priors, self._results = self._priors[kept], results[kept]
