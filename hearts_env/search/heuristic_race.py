"""`search` tries its options in many sampled worlds, with `advanced` playing each one out.

Every option is measured against `advanced`'s own choice in the same worlds. Options drop out of
the race once they are clearly behind, so the budget goes to the close decisions.
"""

import math
from typing import Any, TypeAlias

import numpy as np

from hearts_env.bots.advanced import choose_as_advanced
from hearts_env.bots.counting import distinct_cards
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import lowest, popcount
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import HAND_SIZE, PASS_SIZE, SEATS, is_single, without_lowest
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.rules import apply_card
from hearts_env.engine.sampling import sample_table
from hearts_env.engine.scoring import MOON_POINTS, can_shoot, win_share
from hearts_env.engine.state import PASSING, RUNNING, SeatView, Table, copy_table, scratch_table
from hearts_env.engine.views import view_in_place

WORLDS_A_LAP = 16  # options drop out only between laps
WORLDS_A_CALL = 1024  # so that Ctrl-C is heard, however large the budget

# What is believed of an option before any world is played, in points against `advanced`'s choice.
PRIOR_GAIN, PRIOR_VARIANCE = -0.3, 0.6
UNSEEN_SWING = 40.0  # squared points, since a few quiet worlds may hide a rare disaster
DOUBT = 1.8  # how many standard deviations behind an option must be to drop out
BOLD, TIMID = 3.0, -100.0  # the daring of the options that play for a moon, and against one
MATCH_STAKE = 2 * MOON_POINTS  # what winning a match is worth, in points

Race: TypeAlias = Any  # one RACE record
_MOST_OPTIONS = HAND_SIZE + 3
_WHOLE_HAND = SEATS * (PASS_SIZE + HAND_SIZE)  # moves
RACE = np.dtype(
    [
        ("measuring", "i8"),  # if set, no option drops out and only this hand's points count
        ("distinct", "i8"),  # each other legal card is as good as the nearest of these below it
        ("options", "i8"),  # option 0 is `advanced`'s
        ("running", "i8"),  # a bit for each option that is still in the race
        ("worlds", "i8"),
        ("leader", "i8"),
        ("card", "i8", _MOST_OPTIONS),
        ("daring", "f8", _MOST_OPTIONS),
        ("gains", "f8", _MOST_OPTIONS),
        ("squares", "f8", _MOST_OPTIONS),
    ]
)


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
                _play_as_advanced(table, _WHOLE_HAND, w, view.seat, race.daring[option])
                edge = _edge(table, view.seat, 0 if race.measuring else MATCH_STAKE)
                usual = edge if option == 0 else usual
                _add_gain(race, option, edge - usual)
        race.worlds += 1
        if not race.measuring and (race.worlds % WORLDS_A_LAP == 0 or race.worlds == worlds):
            _drop_stragglers(race)
    return -1


@helper
def _enter(race: Race, card: int, daring: float) -> None:
    race.card[race.options], race.daring[race.options] = card, daring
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
        for daring in (BOLD, TIMID):
            card = choose_as_advanced(view, w, daring)
            if card != usual:
                _enter(race, card, daring)


@large_helper
def _play_as_advanced(table: Table, moves: int, w: Weights, seat: int, daring: float) -> None:
    """Make up to `moves` moves, of which `seat`'s are made with that daring."""
    while moves and table.legal:
        card = lowest(table.legal)
        if not is_single(table.legal):
            view = view_in_place(table, table.turn)
            card = choose_as_advanced(view, w, daring if table.turn == seat else 0.0)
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
def _add_gain(race: Race, option: int, gain: float) -> None:
    race.gains[option] += gain
    race.squares[option] += gain**2


@helper
def _belief(race: Race, option: int) -> tuple[float, float]:
    """An option's likely gain and the standard deviation of that, from the prior and the worlds."""
    if option == 0:
        return 0.0, 0.0
    mean = race.gains[option] / race.worlds
    variance = (race.squares[option] - race.worlds * mean**2 + UNSEEN_SWING) / race.worlds**2
    trust = PRIOR_VARIANCE / (PRIOR_VARIANCE + variance)
    return PRIOR_GAIN + trust * (mean - PRIOR_GAIN), math.sqrt(trust * variance)


@helper
def _drop_stragglers(race: Race) -> None:
    best, best_spread = -np.inf, 0.0
    for option in range(race.options):
        gain, spread = _belief(race, option)
        if race.running >> option & 1 and gain > best:
            race.leader, best, best_spread = option, gain, spread
    for option in range(race.options):
        gain, spread = _belief(race, option)
        if gain + DOUBT * max(spread, best_spread) < best:
            race.running &= ~(1 << option)
