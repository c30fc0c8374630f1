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
from hearts_env.engine.cards import HAND_SIZE, PASS_SIZE, SEATS, is_single, without_lowest
from hearts_env.engine.chance import derive
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.intrinsics import count, lowest
from hearts_env.engine.jit import helper, kernel, large_helper
from hearts_env.engine.rules import apply_card
from hearts_env.engine.sampling import imagine
from hearts_env.engine.scoring import MOON_POINTS, can_shoot, win_share
from hearts_env.engine.state import (
    PASSING,
    RUNNING,
    Records,
    SeatView,
    Table,
    copy_table,
    scratch_table,
    scratch_view,
)
from hearts_env.engine.views import look

WORLDS_A_LAP = 16
LAPS_A_CALL = 128  # so that Ctrl-C is heard, however large the budget

# What is believed of an option before any world is played, in points against `advanced`'s choice.
PRIOR_GAIN, PRIOR_VARIANCE = -0.3, 0.6
UNSEEN_SWING = 40.0  # squared points, since a few quiet worlds may hide a rare disaster
DOUBT = 1.8  # how many standard deviations behind an option must be to drop out
BOLD, TIMID = 3.0, -100.0  # the daring of the options that play for a moon, and against one

Race: TypeAlias = Any  # one RACE record
_MOST_OPTIONS = HAND_SIZE + 3
RACE = np.dtype(
    [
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
def run_race(views: Records, bots: Records, worlds: int, races: Records) -> int:
    """Start a zeroed race or go on with one. Returns the card, or -1 if there is more to do."""
    view, w, race = views[0], bots[0].advanced, races[0]
    if not race.options:
        _enter_options(view, w, race)
    # Drawn from the cards in view and not from `key`, so a position always gets the same answer.
    noise = derive(derive(bots[0].noise, view.hand), view.gone)
    for _ in range(LAPS_A_CALL):
        if is_single(race.running) or race.worlds == worlds:
            return race.card[race.leader]
        for _ in range(min(WORLDS_A_LAP, worlds - race.worlds)):
            _try_options(view, w, derive(noise, race.worlds), race)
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


@helper
def _try_options(view: SeatView, w: Weights, noise: int, race: Race) -> None:
    world = scratch_table()
    imagine(view, noise, world)
    if view.phase == PASSING:
        _pick_again(view, w, world)
    usual = _play_out(world, race.card[0], 0.0, w)
    for option in range(1, race.options):
        if race.running >> option & 1:
            gain = _play_out(world, race.card[option], race.daring[option], w) - usual
            race.gains[option] += gain
            race.squares[option] += gain**2
    race.worlds += 1


@helper
def _pick_again(view: SeatView, w: Weights, world: Table) -> None:
    """A sample's passes are random cards. Have the earlier seats pick as `advanced` would."""
    start_hand(world)
    for _ in range(PASS_SIZE * view.seat):
        _move_as_advanced(world, w, 0.0)
    for _ in range(count(view.passed)):
        apply_card(world, lowest(view.passed & world.legal))


@large_helper
def _move_as_advanced(table: Table, w: Weights, daring: float) -> None:
    card = lowest(table.legal)
    if not is_single(table.legal):
        view = scratch_view()
        look(table, table.turn, view)
        card = choose_as_advanced(view, w, daring)
    apply_card(table, card)


@large_helper
def _play_out(world: Table, card: int, daring: float, w: Weights) -> float:
    """The mover's edge at the end of the hand, if it now chooses `card`."""
    table, seat = scratch_table(), world.turn
    copy_table(table, world)
    apply_card(table, card)
    while table.legal:
        _move_as_advanced(table, w, daring if table.turn == seat else 0.0)
    edge = 0.0
    for other in range(SEATS):
        edge += (table.result[other] - table.result[seat]) / (SEATS - 1)
    if table.is_match and table.ending != RUNNING:
        edge += 2 * MOON_POINTS * (win_share(table, seat) - 1 / SEATS)
    return edge


@helper
def _belief(race: Race, option: int) -> tuple[float, float]:
    """An option's likely gain and the standard deviation of that, from the prior and the worlds."""
    if option == 0:
        return 0.0, 0.0
    mean = race.gains[option] / race.worlds
    noise = (race.squares[option] - race.worlds * mean**2 + UNSEEN_SWING) / race.worlds**2
    trust = PRIOR_VARIANCE / (PRIOR_VARIANCE + noise)
    return PRIOR_GAIN + trust * (mean - PRIOR_GAIN), math.sqrt(trust * noise)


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
