"""`master-v1`: races a network's likeliest cards in sampled worlds, and plays to win a match."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.belief import Belief
from hearts_env.common.errors import whole_number
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.randomness import random_key
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views
from hearts_env.policies.levels import CompiledBot
from hearts_env.policies.protocol import BuiltIn, Policy, on_turn
from hearts_env.policies.registry import load_shipped
from hearts_env.search.likelihood import TEMPERATURE, thinned, weigh
from hearts_env.search.outcomes import WORTH_OF_A_WIN, edges, hands_left_at, may_end_match
from hearts_env.search.passes import before_picks, ranked_passes
from hearts_env.search.playouts import (
    PlayoutPlayer,
    Trial,
    best_alike,
    choices,
    play_out,
    stand_ins,
)
from hearts_env.search.race import Race
from hearts_env.search.winning import win_chances
from hearts_env.search.worlds import draw_worlds, redraw_hidden_passes

DEFAULT_WORLDS, MOST_WORLDS = 384, 1_000_000
FIRST_ROUND, LONGEST_ROUND = 32, 512  # in worlds, which the belief draws 32 at a time
# A card is raced if its gap in the network's scores is at most this times the square of the plays
# so far. In the pass and the first two tricks, playouts are too noisy to find its mistakes.
GAP_A_PLAY, UNSEARCHED_PLAYS = 1 / 12, 8


class _Ranking(NamedTuple):
    view: View  # before any pick of the pass
    moves: NDArray[np.int64]  # those that differ, from the likeliest, each a row of cards
    gaps: NDArray[np.float64]  # how far the log of each one's chance is behind the first's


class Master(BuiltIn):
    """The policy `master`: a Monte Carlo search with `expert-v1`, over deals from a belief.

    It tries moves in the same deals, which it draws from `Belief("neural-v1")`. If the other seats
    look careful, it weighs each deal by how likely the network would be to make their plays in it.
    `expert-v1` then plays every seat to the end of the hand. A move is a card, or a pass of three
    cards. A playout is worth the seat's edge in a single hand, and in a match its chance of winning
    from the totals that are left. Where a seat's moon would lose it the match, `advanced-v1` plays
    that seat instead.

    It leaves the pass and the first two tricks to the network, because searching did not improve
    on them. The further the hand has gone, the more of the cards enter a race, and all do if the
    match may end with this hand. A card drops out once it has little hope of gaining on the leader.
    The network's opinion is a prior that keeps noise from deciding, and it has no say against a
    certain result.

    Its choice depends on the view alone, and not on a seed, so a hint and a review always agree.

    Args:
        worlds: The most deals that one decision may use, from 1 to 1,000,000. A pass is valued in
            half as many. A larger number also keeps moves with smaller hopes in the race.

    Examples:
        >>> from hearts_env import View, make_policy
        >>> view = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})
        >>> master = make_policy("master:worlds=32")
        >>> float(master.values([view])[0, master.choose(view)])
        0.0
    """

    batch_size = 128
    counts_wins = True

    def __init__(self, worlds: int = DEFAULT_WORLDS) -> None:
        self.name = "master-v1" if worlds == DEFAULT_WORLDS else f"master-v1:worlds={worlds}"
        self._worlds = whole_number("worlds", worlds, 1, MOST_WORLDS)
        self._network = load_shipped("expert-v1", seed=0)
        self._explainer = load_shipped("expert-v1", seed=0, temperature=TEMPERATURE)
        self._player = PlayoutPlayer(self._network, CompiledBot("advanced", seed=0, version=1))
        self._belief = Belief("neural-v1")

    def parts(self) -> list[Policy]:
        return [self._network]

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(on_turn(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        rankings = [*self._ranked(views)]
        cards = map(self._card, views, rankings, self._choose(rankings, threads))
        return np.array([*cards], np.int64)

    def values(self, views: Iterable[View]) -> NDArray[np.float64]:
        """What each legal card is worth, against the card that it chooses.

        In a single hand the unit is points of edge. In a match it is percentage points of the
        chance of winning. During the pass, a card is worth as much as the best whole pass that was
        tried with it and the cards already picked, so each card of the chosen pass has 0.

        Every card is tried in all the worlds, so this takes longer than choosing one. A card that
        was not raced to the end may then come out ahead, and it is shown level with the choice.

        Args:
            views: One view or a batch, each with a card to choose.

        Returns:
            `(n, 52)`: 0 for the choice, at most 0 for another legal card, and otherwise NaN.
        """
        batch = on_turn(views)
        rankings = [*self._ranked(batch)]
        rows = map(self._values, batch, rankings, self._choose(rankings, threads=1))
        return np.array([*rows]).reshape(-1, CARDS)

    def _card(self, view: View, ranking: _Ranking, move: NDArray[np.int64]) -> int:
        picks = {*view.passed} if view.passing else set()
        if picks <= {*move}:
            return min({*move} - picks)
        return int(np.nanargmax(self._values(view, ranking, move)))  # to finish another's pass

    def _choose(self, rankings: Sequence[_Ranking], threads: int) -> list[NDArray[np.int64]]:
        """The move that it makes in each view, or would have made before any card was picked."""
        races = []
        for view, moves, gaps in rankings:
            every_card = may_end_match(view) and not view.passing
            plays = len(view.plays)
            entered = every_card | (gaps <= GAP_A_PLAY * plays**2 * (plays >= UNSEARCHED_PLAYS))
            races.append(Race(view, moves[entered], gaps[entered], self._worlds))
        self._run(races, self._worlds, threads)
        return [race.leader for race in races]

    def _ranked(self, views: Views) -> Iterator[_Ranking]:
        if not len(views):
            return
        scores = best_alike(views, self._network.scores(views))
        for view, its_scores in zip(views, scores, strict=True):
            if view.passing:
                view = before_picks(view)
                moves, logs = ranked_passes(self._network, view)
            else:
                cards = np.argsort(-its_scores, kind="stable")[: np.isfinite(its_scores).sum()]
                moves, logs = cards[:, None], its_scores[cards]
            yield _Ranking(view, moves, logs[0] - logs)

    def _run(self, races: Sequence[Race], worlds: int, threads: int, drop: bool = True) -> None:
        done = 0
        while done < worlds and (races := [race for race in races if len(race.moves) > 1]):
            size = FIRST_ROUND * max(done // (2 * FIRST_ROUND), 1)
            size, seed = min(size, LONGEST_ROUND, worlds - done), random_key(0, f"master {done}")
            drawn = [self._weighted_worlds(race.view, size, abs(seed)) for race in races]
            games, weights = zip(*drawn, strict=True)
            totals = play_out(map(Trial, games, (r.moves for r in races)), self._player, threads)
            for race, its_totals, its_weights in zip(races, totals, weights, strict=True):
                race.add(_worths(race.view, its_totals), its_weights)
                if drop:
                    race.drop_hopeless()
            done += size

    def _weighted_worlds(self, view: View, count: int, seed: int) -> tuple[Games, NDArray]:
        """Sample `count` deals, and give those that are left after thinning, with their weights."""
        games = draw_worlds(self._belief, self._player, view, count, seed)
        redraw_hidden_passes(view.seat, games.packed)
        weights = thinned(weigh(self._explainer, view, games))
        return games[weights > 0], weights[weights > 0]

    def _values(self, view: View, ranking: _Ranking, choice: NDArray) -> NDArray[np.float64]:
        start, moves, gaps = ranking
        stands_for, is_choice = _cards_of(view, moves), (moves == choice).all(1)
        # The favourite that gains are measured against, the choice, and each card's likeliest move.
        tried = np.union1d([0, is_choice.argmax()], stands_for.argmax(0))
        worlds = max(self._worlds // 2, 1) if view.passing else self._worlds
        self._run([race := Race(start, moves[tried], gaps[tried], worlds)], worlds, 1, drop=False)
        gains = race.gains()[0]
        gains = np.minimum(gains, gains[is_choice[tried]])
        values = np.where(stands_for[tried], gains[:, None], -np.inf).max(0)
        values[Views.of(view).action_mask[0] == 0] = np.nan
        return values - np.nanmax(values)


def _cards_of(view: View, moves: NDArray[np.int64]) -> NDArray[np.bool_]:
    """(moves, 52): the cards that play as a move does, or those of a pass that has the picks."""
    if not view.passing:
        alike = stand_ins(choices(Views.of(view)))[0]
        return alike[moves] == alike
    holds = (moves[..., None] == np.arange(CARDS)).any(1)
    return holds & holds[:, view.passed].all(1, keepdims=True)


def _worths(view: View, totals: NDArray[np.int32]) -> NDArray[np.float64]:
    """What each of (..., 4) totals at the end of this hand is worth to the viewer."""
    if (hands_left := hands_left_at(view)) is None:
        return edges(view, totals)
    chances = win_chances(totals.reshape(-1, SEATS), hands_left, view.rules)
    # Rounded, so that equal chances are equal on every machine.
    return (WORTH_OF_A_WIN * chances[:, view.seat]).round(6).reshape(totals.shape[:-1])
