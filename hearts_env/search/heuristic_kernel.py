"""`search` tries its options in many sampled worlds, with `advanced` playing each one out.

Every option is measured against `advanced`'s own choice in the same worlds. A world is one
guess at the hidden hands. This is a racing algorithm: after each round of worlds, the options that
are clearly behind drop out, so that the budget goes to the close decisions.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.advanced import choose_as_advanced
from hearts_env.bots.counting import distinct_cards
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import lowest, popcount
from hearts_env.compiler.memory import Int64, Rows, dtype_of
from hearts_env.engine.cards import HAND_SIZE, PASS_SIZE, SEATS, is_single, without_lowest
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.rules import apply_card
from hearts_env.engine.sampling import sample_table
from hearts_env.engine.scoring import MOON_POINTS, can_shoot, win_share
from hearts_env.engine.state import PASSING, RUNNING, SeatView, Table, copy_table, scratch_table
from hearts_env.engine.views import view_in_place

WORLDS_A_ROUND = 16  # options drop out only between rounds
WORLDS_A_CALL = 1024  # so that Ctrl-C works, however large the budget

# What is believed of an option before any world is played, in points against `advanced`'s choice.
PRIOR_GAIN, PRIOR_VARIANCE = -0.3, 0.6
EXTRA_VARIANCE = 40.0  # squared points, since a few quiet worlds may hide a rare disaster
MARGIN = 1.8  # how many standard deviations behind an option must be to drop out
FOR_MOON, AGAINST_MOON = 3.0, -100.0  # values of `moon_bias`
MATCH_STAKE = 2 * MOON_POINTS  # what winning a match is worth, in points

_MOST_OPTIONS = HAND_SIZE + 3
_WHOLE_HAND = SEATS * (PASS_SIZE + HAND_SIZE)  # moves


class Race:
    measuring: Int64  # if set, no option drops out and only this hand's points count
    distinct: Int64  # each other legal card is as good as the nearest of these below it
    options: Int64  # option 0 is `advanced`'s
    running: Int64  # a bit for each option that is still in the race
    worlds: Int64
    leader: Int64
    card: Annotated[NDArray, "i8", _MOST_OPTIONS]
    moon_bias: Annotated[NDArray, "f8", _MOST_OPTIONS]
    gains: Annotated[NDArray, "f8", _MOST_OPTIONS]
    squares: Annotated[NDArray, "f8", _MOST_OPTIONS]


RACE = dtype_of(Race)


@kernel
def run_race(views: Rows, bots: Rows, worlds: int, races: Rows) -> int:
    """Start a zeroed race or go on with one. Returns the card, or -1 if there is more to do."""
    # The weights of `advanced-v0` are the same at every stage of a hand.
    view, w, race = views[0], bots[0].advanced[0], races[0]
    world, table = scratch_table(), scratch_table()
    if not race.options:
        _enter_options(view, w, race)
    # Drawn from the cards in view and not from `key`, so a position always gets the same answer.
    rng_key = fold_in(fold_in(bots[0].rng_key, view.hand), view.gone)
    for _ in range(WORLDS_A_CALL):
        if is_single(race.running) or race.worlds == worlds:
            return race.card[race.leader]
        sample_table(view, fold_in(rng_key, race.worlds), world)
        if view.phase == PASSING:  # a sample's passes are random, so the earlier seats pick again
            start_hand(world)
            _play_as_advanced(world, PASS_SIZE * view.seat, w, view.seat, 0.0)
            for _ in range(popcount(view.passed)):
                apply_card(world, lowest(view.passed & world.legal))
        usual = 0.0
        for option in range(race.options):
            if option == 0 or race.running >> option & 1:
                copy_table(table, world)
                apply_card(table, race.card[option])
                _play_as_advanced(table, _WHOLE_HAND, w, view.seat, race.moon_bias[option])
                edge = _edge(table, view.seat, 0 if race.measuring else MATCH_STAKE)
                usual = edge if option == 0 else usual
                race.gains[option] += edge - usual
                race.squares[option] += (edge - usual) ** 2
        race.worlds += 1
        if not race.measuring and (race.worlds % WORLDS_A_ROUND == 0 or race.worlds == worlds):
            _drop_options(race)
    return -1


@helper
def _enter(race: Race, card: int, moon_bias: float) -> None:
    race.card[race.options], race.moon_bias[race.options] = card, moon_bias
    race.running |= 1 << race.options
    race.options += 1


@helper
def _enter_options(view: SeatView, w: Weights, race: Race) -> None:
    usual, cards = choose_as_advanced(view, w, 0.0), distinct_cards(view)
    race.distinct = cards
    _enter(race, usual, 0.0)
    if is_single(cards):
        return
    cards &= ~(1 << usual)
    while cards:
        _enter(race, lowest(cards), 0.0)
        cards = without_lowest(cards)
    if can_shoot(view, view.seat):
        for moon_bias in (FOR_MOON, AGAINST_MOON):
            card = choose_as_advanced(view, w, moon_bias)
            if card != usual:
                _enter(race, card, moon_bias)


@large_helper
def _play_as_advanced(table: Table, moves: int, w: Weights, seat: int, moon_bias: float) -> None:
    """Make up to `moves` moves, of which `seat`'s are made with that `moon_bias`."""
    while moves and table.legal:
        card = lowest(table.legal)
        if not is_single(table.legal):
            view = view_in_place(table, table.turn)
            card = choose_as_advanced(view, w, moon_bias if table.turn == seat else 0.0)
        apply_card(table, card)
        moves -= 1


@helper
def _edge(table: Table, seat: int, stake: int) -> float:
    edge = 0.0
    for other in range(SEATS):
        edge += (table.result[other] - table.result[seat]) / (SEATS - 1)
    if table.is_match and table.ending != RUNNING:
        edge += stake * (win_share(table, seat) - 1 / SEATS)
    return edge


@helper
def _estimate(race: Race, option: int) -> tuple[float, float]:
    """An option's likely gain and the standard deviation of that, from the prior and the worlds."""
    if option == 0:
        return 0.0, 0.0
    mean = race.gains[option] / race.worlds
    variance = (race.squares[option] - race.worlds * mean**2 + EXTRA_VARIANCE) / race.worlds**2
    trust = PRIOR_VARIANCE / (PRIOR_VARIANCE + variance)
    return PRIOR_GAIN + trust * (mean - PRIOR_GAIN), math.sqrt(trust * variance)


@helper
def _drop_options(race: Race) -> None:
    best, best_spread = -np.inf, 0.0
    for option in range(race.options):
        gain, spread = _estimate(race, option)
        if race.running >> option & 1 and gain > best:
            race.leader, best, best_spread = option, gain, spread
    for option in range(race.options):
        gain, spread = _estimate(race, option)
        if gain + MARGIN * max(spread, best_spread) < best:
            race.running &= ~(1 << option)
