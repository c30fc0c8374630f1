"""What each of some moves leads to, in sampled worlds that a network plays out."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.counting import distinct_cards
from hearts_env.bots.match import moon_loses_match
from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import TABLE, SeatView
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views, masks_of
from hearts_env.policies.protocol import BuiltIn, on_turn

GAMES_AT_ONCE = 1024  # enough to hide Python's overhead, and few enough to stay in the CPU's cache
_ASK_NETWORK, _ASK_BOT = -1, -2


class Trial(NamedTuple):
    """Every move is tried in the same worlds, so that the luck of the deal cancels."""

    worlds: Games
    moves: NDArray[np.int64]  # a card for each, or a row of three cards for each whole pass


def play_out(
    trials: Iterable[Trial], player: BuiltIn, threads: int = 1
) -> Iterator[NDArray[np.int32]]:
    """For each trial, (moves, worlds, 4): the totals once `player` has finished the hand."""
    waiting: list[Trial] = []
    for trial in trials:
        waiting.append(trial)
        if sum(len(each.moves) * len(each.worlds) for each in waiting) >= GAMES_AT_ONCE * threads:
            yield from _play_together(waiting, player, threads)
            waiting = []
    if waiting:
        yield from _play_together(waiting, player, threads)


def _play_together(trials: list[Trial], player: BuiltIn, threads: int) -> list[NDArray[np.int32]]:
    starts = [*map(_after_moves, trials)]
    copies = bytearray().join(start.packed.tobytes() for start in starts)
    games = Games(np.frombuffer(copies, TABLE), starts[0].rules)
    games.packed["skip_forced"] = True
    games.playout(player, threads=threads)
    parts = np.split(games.scores, np.cumsum([*map(len, starts)])[:-1])
    return [p.reshape(len(t.moves), -1, SEATS) for t, p in zip(trials, parts, strict=True)]


def _after_moves(trial: Trial) -> Games:
    worlds, moves = trial
    games = worlds[np.tile(np.arange(len(worlds)), len(moves))]
    for cards in moves.reshape(len(moves), -1).T:
        games.play(cards.repeat(len(worlds)))
    return games


class PlayoutPlayer(BuiltIn):
    """Asks a network only where the choice can matter.

    A network shoots the moon whatever the totals. If there is a `bot`, it plays where a moon would
    lose the match.
    """

    def __init__(self, network: BuiltIn, bot: BuiltIn | None = None) -> None:
        self.name, self._network, self._bot = network.name, network, bot

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self.act_on_threads(on_turn(views), threads=1)

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        cards = np.empty(len(views), np.int64)
        _choose_or_refer(views.packed, self._bot is not None, cards)
        for mark, player in (_ASK_NETWORK, self._network), (_ASK_BOT, self._bot):
            if player is not None and len(rows := np.flatnonzero(cards == mark)):
                cards[rows] = player.act_on_threads(views[rows], threads)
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
def _choose_or_refer(views: Rows, has_bot: bool, cards: NDArray) -> None:
    for row in range(len(views)):
        view, options = views[row], _choices(views[row])
        has_begun = has_bot and view.taken[view.seat] & deck.PENALTY_CARDS != 0
        at_risk = has_begun and can_shoot(view, view.seat) and moon_loses_match(view)
        asked = _ASK_BOT if at_risk else _ASK_NETWORK
        cards[row] = lowest(options) if deck.is_single(options) else asked
