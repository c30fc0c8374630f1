"""The deals that a search tries its moves in."""

import numpy as np

from hearts_env.belief.belief import Belief
from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import PASS_SIZE, SEATS, seat_after, without_lowest
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.randomness import fold_in, pick_index
from hearts_env.engine.sampling import undo_passes
from hearts_env.engine.state import HOLD, PASSING
from hearts_env.game.games import Games
from hearts_env.game.view import View
from hearts_env.policies.protocol import BuiltIn

# How often `expert-v1` passes each card that it is dealt, in percent, by suit from the two upwards.
PASSED = np.ravel(
    [
        [56, 2, 5, 11, 18, 26, 34, 40, 45, 47, 43, 34, 30],
        [3, 5, 8, 13, 19, 26, 32, 38, 42, 35, 41, 31, 26],
        [1, 1, 3, 7, 13, 21, 29, 36, 44, 48, 50, 47, 47],
        [1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 58, 40, 39],
    ]
)
_ODDS = 1000 * PASSED // (100 - PASSED)


def draw_worlds(belief: Belief, player: BuiltIn, view: View, count: int, seed: int) -> Games:
    """Drawn for one view alone, so that they do not depend on what else is in a batch."""
    games = belief.sample([view], count, seed)
    if view.passing and view.seat:  # a sample's picks are random, so earlier seats pick again
        take_back_picks(games.packed)
        for _ in range(PASS_SIZE * view.seat):
            games.play(player.act(games.views()))
        for card in view.passed:
            games.play(np.full(len(games), card))
    return games


@kernel
def take_back_picks(tables: Rows) -> None:
    for row in range(len(tables)):
        start_hand(tables[row])


@kernel
def redraw_hidden_passes(viewer: int, tables: Rows) -> None:
    """A sample's finished passes are random. Draw those that the viewer did not see by `PASSED`."""
    for row in range(len(tables)):
        table = tables[row]
        if table.phase == PASSING or table.direction == HOLD:
            continue
        for seat in range(SEATS):
            receiver = seat_after(seat, table.direction)
            if viewer not in (seat, receiver):
                held = table.hands[receiver] | table.played[receiver]
                table.passed[seat] = _likely_pass(held, fold_in(table.deal_key, -2 - seat))
        undo_passes(table)


@helper
def _likely_pass(held: int, rng_key: int) -> int:
    kept = held
    for pick in range(PASS_SIZE):
        total, cards = 0, kept
        while cards:
            total, cards = total + _ODDS[lowest(cards)], without_lowest(cards)
        point, cards = pick_index(fold_in(rng_key, pick), total), kept
        while point >= _ODDS[lowest(cards)]:
            point, cards = point - _ODDS[lowest(cards)], without_lowest(cards)
        kept ^= cards & -cards
    return held ^ kept
