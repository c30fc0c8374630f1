"""What each of some moves leads to, in worlds drawn from a belief and played out by a network."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.belief import Belief
from hearts_env.bots.counting import distinct_cards
from hearts_env.bots.match import moon_loses_match
from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, PASS_SIZE, SEATS
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import TABLE, SeatView
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views, masks_of
from hearts_env.policies.protocol import BuiltIn, on_turn

GAMES_AT_ONCE = 1024  # enough to hide Python's overhead, and few enough to stay in the CPU's cache
_SEVERAL = -1


class Trial(NamedTuple):
    """Every move is tried in the same worlds, so that the luck of the deal cancels."""

    view: View
    moves: NDArray[np.int64]  # a card for each, or a row of three cards for each whole pass
    worlds: int
    seed: int


class Playouts:
    """Plays trials together, as many as make a batch, with `player` in every seat."""

    def __init__(self, player: BuiltIn, belief: Belief) -> None:
        self._player, self._belief = _AsksOnlyWhenItMatters(player), belief

    def totals(self, trials: Sequence[Trial], threads: int = 1) -> Iterator[NDArray[np.int32]]:
        """For each trial, (moves, worlds, 4): every seat's total once the hand is over."""
        waiting: list[Trial] = []
        for place, trial in enumerate(trials, 1):
            waiting.append(trial)
            sizes = [len(each.moves) * each.worlds for each in waiting]
            if sum(sizes) >= GAMES_AT_ONCE * threads or place == len(trials):
                parts = np.split(self._play_out(waiting, threads), np.cumsum(sizes)[:-1])
                for each, part in zip(waiting, parts, strict=True):
                    yield part.reshape(len(each.moves), each.worlds, SEATS)
                waiting = []

    def _play_out(self, trials: list[Trial], threads: int) -> NDArray[np.int32]:
        copies = bytearray().join(self._after_moves(trial).packed.tobytes() for trial in trials)
        games = Games(np.frombuffer(copies, TABLE), trials[0].view.rules)
        games.packed["skip_forced"] = True
        games.playout(self._player, threads=threads)
        return games.scores

    def _after_moves(self, trial: Trial) -> Games:
        games = self._worlds(trial)[np.tile(np.arange(trial.worlds), len(trial.moves))]
        for cards in trial.moves.reshape(len(trial.moves), -1).T:
            games.play(cards.repeat(trial.worlds))
        return games

    def _worlds(self, trial: Trial) -> Games:
        """Drawn for one view alone, so that they do not depend on what else is in the batch."""
        view = trial.view
        games = self._belief.sample([view], trial.worlds, trial.seed)
        if view.passing and view.seat:  # a sample's picks are random, so earlier seats pick again
            take_back_picks(games.packed)
            for _ in range(PASS_SIZE * view.seat):
                games.play(self._player.act(games.views()))
            for card in view.passed:
                games.play(np.full(len(games), card))
        return games


class _AsksOnlyWhenItMatters(BuiltIn):
    """Asks its player only where the choice can matter."""

    def __init__(self, player: BuiltIn) -> None:
        self.name, self._player = player.name, player

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(on_turn(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        cards = np.empty(len(views), np.int64)
        _find_only_choices(views.packed, cards)
        if len(rows := np.flatnonzero(cards == _SEVERAL)):
            cards[rows] = self._player.act_on_threads(views[rows], threads)
        return cards


class ShunsLosingMoons(BuiltIn):
    """A network shoots the moon whatever the totals. Where that would lose, a bot plays instead."""

    def __init__(self, network: BuiltIn, bot: BuiltIn) -> None:
        self.name, self._network, self._bot = network.name, network, bot

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(on_turn(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        cards, at_risk = self._network.act_on_threads(views, threads), np.empty(len(views), bool)
        _find_losing_moons(views.packed, at_risk)
        if at_risk.any():
            cards[at_risk] = self._bot.act(views[at_risk])
        return cards


def choices(views: Views) -> NDArray[np.bool_]:
    """An (n, 52) mask. Any other legal card is as good as the nearest of these below it."""
    options = np.empty(len(views), np.int64)
    _find_choices(views.packed, options)
    return masks_of(options).view(np.bool_)


def stand_ins(tried: NDArray[Any]) -> NDArray[np.int64]:
    """For each legal card, the one that is tried in its place, from a mask of those."""
    return np.maximum.accumulate(tried * np.arange(CARDS), axis=-1)


def best_alike(views: Views, scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """The scores, with -inf for all but the network's favourite among cards that play alike.

    They take the same tricks, but others read them differently.
    """
    scores = np.where(views.action_mask, scores, -np.inf)
    places = np.arange(len(views))[:, None], stand_ins(choices(views))
    best = np.full_like(scores, -np.inf)
    np.maximum.at(best, places, scores)
    return np.where(scores == best[places], scores, -np.inf)


@helper
def _choices(view: SeatView) -> int:
    scoring = deck.PENALTY_CARDS | deck.JACK_OF_DIAMONDS * (view.jd_bonus | view.moon_needs_jd)
    is_open = scoring & ~(view.gone & ~view.trick) != 0 or view.avoid_all_tricks_bonus
    return distinct_cards(view) if is_open else view.legal & -view.legal


@kernel
def _find_choices(views: Rows, options: NDArray) -> None:
    for row in range(len(views)):
        options[row] = _choices(views[row])


@kernel
def _find_only_choices(views: Rows, cards: NDArray) -> None:
    for row in range(len(views)):
        options = _choices(views[row])
        cards[row] = lowest(options) if deck.is_single(options) else _SEVERAL


@kernel
def _find_losing_moons(views: Rows, at_risk: NDArray) -> None:
    for row in range(len(views)):
        view = views[row]
        has_begun = view.taken[view.seat] & deck.PENALTY_CARDS != 0
        at_risk[row] = has_begun and can_shoot(view, view.seat) and moon_loses_match(view)


@kernel
def take_back_picks(tables: Rows) -> None:
    for row in range(len(tables)):
        start_hand(tables[row])
