"""Weights for sampled worlds, by how well a network explains the other seats' plays in each.

The belief knows how careful players behave in general. If they also play like the network, a world
in which the network would have made their plays is far likelier than the rest. So a world's weight
is a sum: 1 for a table that is only careful, and a likelihood ratio for one that is like the
network. At a table that plays otherwise the ratio is small, and the weights stay even.
`tools/fit_likelihood.py` fits the constants.
"""

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import OTHERS
from hearts_env.belief.network import NEURAL, read_view, scratch_scorer
from hearts_env.belief.styles import CAREFUL, HEADS, read_styles, scratch_styles
from hearts_env.compiler.decorators import kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import is_single
from hearts_env.engine.dealing import start_hand
from hearts_env.engine.rules import apply_card
from hearts_env.engine.state import PASSING, VIEW, copy_table, scratch_table
from hearts_env.engine.views import copy_view
from hearts_env.game.games import Games
from hearts_env.game.view import View, Views
from hearts_env.policies.scoring import ScoringPolicy

TEMPERATURE, SLIPS = 0.5, 0.01  # of the network, and the share of cards that are played at random
# The log of the likelihood ratio is the sum of `evidence`'s columns, each times one of these.
COEFFICIENTS = np.array([0.4, 0.26, 1.8])
LEAST_CAREFUL = 1.0  # the sum of the other seats' chances of being careful, for any weighting
LIGHT = 0.5  # a world is thinned out below this share of the weighted mean of the weights


def weigh(network: ScoringPolicy, view: View, worlds: Games) -> NDArray[np.float64]:
    """A weight for each world that was drawn for the view. The network is at `TEMPERATURE`."""
    if not looks_careful(view):
        return np.ones(len(worlds))
    return 1 + np.exp((evidence(network, view, worlds) * COEFFICIENTS).sum(1))


def looks_careful(view: View) -> bool:
    return not view.passing and _careful_seats(Views.of(view).packed, NEURAL, HEADS) > LEAST_CAREFUL


def evidence(network: ScoringPolicy, view: View, worlds: Games) -> NDArray[np.float64]:
    """A row for each world, of two sums over the other seats' plays, and then 1.

    They add up the logs of the network's chance of each play, and of its number of legal cards.
    """
    most = len(worlds) * len(view.plays)
    packed, found = np.zeros(most, VIEW), np.empty((most, 2), np.int64)
    count = _find_past_choices(view.seat, worlds.packed, packed, found)
    views, (rows, cards) = Views(packed[:count], view.rules), found[:count].T
    options = views.action_mask.sum(1)
    chances = (1 - SLIPS) * network.probabilities(views)[np.arange(count), cards] + SLIPS / options
    sums = (np.bincount(rows, np.log(each), len(worlds)) for each in (chances, options))
    return np.column_stack([*sums, np.ones(len(worlds))])


def thinned(weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """A few of the light worlds take over the weight of the rest, which get 0."""
    least = LIGHT * (weights**2).sum() / weights.sum()
    kept = np.diff(np.floor(np.minimum(weights / least, 1).cumsum() + 0.5), prepend=0) > 0
    return np.maximum(weights, least) * kept


@kernel
def _careful_seats(views: Rows, network: Rows, heads: Rows) -> float:
    scorer, styles, total = scratch_scorer(), scratch_styles(), 0.0
    read_view(views[0], network, scorer)
    read_styles(scorer, network, heads, styles)
    for other in range(OTHERS):
        total += styles.chances[other, CAREFUL]
    return total


@kernel
def _find_past_choices(viewer: int, worlds: Rows, views: Rows, found: NDArray) -> int:
    """Replay each world. List the view, the world and the card wherever another seat chose."""
    table, count = scratch_table(), 0
    for row in range(len(worlds)):
        world = worlds[row]
        copy_table(table, world)
        start_hand(table)
        while table.phase == PASSING:
            apply_card(table, lowest(world.passed[table.turn] & ~table.passed[table.turn]))
        for play in range(world.play_count):
            if table.turn != viewer and not is_single(table.legal):
                copy_view(table, table.turn, views[count])
                found[count, 0], found[count, 1] = row, world.play_cards[play]
                count += 1
            apply_card(table, world.play_cards[play])
    return count
