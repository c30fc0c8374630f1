"""Exact chances and draws over the deals of the unplaced cards, each weighted by its cards.

The cards are dealt in ascending order. A state is how many of those still to come go to left and
to across, since right takes the rest. So nothing is ever rejected, whatever the weights.
"""

from typing import Annotated

from numpy.typing import NDArray

from hearts_env.belief.clues import MOST_UNSEEN, OTHERS, Clues, scratch_clues
from hearts_env.belief.trust import weigh_by_trust
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import lowest, popcount, scratch
from hearts_env.compiler.memory import Rows, dtype_of
from hearts_env.engine.cards import CARDS, HAND_SIZE, seat_after, without_lowest
from hearts_env.engine.randomness import fold_in, pick_fraction
from hearts_env.engine.sampling import Three, sample_passes
from hearts_env.engine.state import PASSING, SeatView, Table
from hearts_env.engine.views import unseen_cards

LEFT, ACROSS, RIGHT = range(OTHERS)
# Each count is stored plus 1, so that a count of -1 has a place, which holds 0.
_STATES = (MOST_UNSEEN + 1, HAND_SIZE + 2, HAND_SIZE + 2)


class Ways:
    onward: Annotated[NDArray, "f8", _STATES]  # the weight of all ways to deal from this card on
    reach: Annotated[NDArray, "f8", _STATES]  # the chance of coming to this state


scratch_ways = scratch(dtype_of(Ways))


@large_helper
def count_ways(clues: Clues, ways: Ways) -> None:
    cards, lefts, acrosses = popcount(clues.unplaced), clues.room[LEFT] + 2, clues.room[ACROSS] + 2
    for place in range(cards + 1):
        for left in range(lefts):
            for across in range(acrosses):
                ways.onward[place, left, across] = ways.reach[place, left, across] = 0
    ways.onward[cards, 1, 1] = 1
    for place in range(cards - 1, -1, -1):
        for left in range(1, lefts):
            for across in range(1, acrosses):
                to_left, to_across, to_right = _branches(clues, ways, place, left, across)
                ways.onward[place, left, across] = to_left + to_across + to_right


@helper
def _branches(
    clues: Clues, ways: Ways, place: int, left: int, across: int
) -> tuple[float, float, float]:
    """The weight of the deals that give this card to left, to across and to right."""
    return (
        clues.weights[place, LEFT] * ways.onward[place + 1, left - 1, across],
        clues.weights[place, ACROSS] * ways.onward[place + 1, left, across - 1],
        clues.weights[place, RIGHT] * ways.onward[place + 1, left, across],
    )


@large_helper
def add_chances(clues: Clues, ways: Ways, chances: NDArray) -> None:
    """Add each unplaced card's chance of lying with each seat to (3, 52), after `count_ways`."""
    cards, lefts, acrosses = clues.unplaced, clues.room[LEFT] + 2, clues.room[ACROSS] + 2
    ways.reach[0, lefts - 1, acrosses - 1] = 1
    for place in range(popcount(cards)):
        card, cards = lowest(cards), without_lowest(cards)
        for left in range(1, lefts):
            for across in range(1, acrosses):
                if ways.reach[place, left, across] > 0:
                    share = ways.reach[place, left, across] / ways.onward[place, left, across]
                    branches = _branches(clues, ways, place, left, across)
                    for other in range(OTHERS):
                        chances[other, card] += share * branches[other]
                    ways.reach[place + 1, left - 1, across] += share * branches[LEFT]
                    ways.reach[place + 1, left, across - 1] += share * branches[ACROSS]
                    ways.reach[place + 1, left, across] += share * branches[RIGHT]


@helper
def draw_hands(view: SeatView, clues: Clues, ways: Ways, rng_key: int) -> Three:
    """What left, across and right hold in one deal, after `count_ways`."""
    cards, left, across = clues.unplaced, clues.room[LEFT] + 1, clues.room[ACROSS] + 1
    placed, receiver = unseen_cards(view) ^ cards, view.direction - 1
    lefts, acrosses = placed * (receiver == LEFT), placed * (receiver == ACROSS)
    for place in range(popcount(cards)):
        to_left, to_across, to_right = _branches(clues, ways, place, left, across)
        point = pick_fraction(fold_in(rng_key, place)) * (to_left + to_across + to_right)
        other, card = (point >= to_left) + (point >= to_left + to_across), cards & -cards
        lefts, acrosses = lefts | card * (other == LEFT), acrosses | card * (other == ACROSS)
        cards, left, across = cards ^ card, left - (other == LEFT), across - (other == ACROSS)
    return lefts, acrosses, unseen_cards(view) ^ lefts ^ acrosses


@helper
def rng_key_of(game: Table) -> int:
    """For a game that was sampled evenly. It follows from the view and the seed alone."""
    return fold_in(fold_in(game.deal_key, -1), 0)


@helper
def give_hands(view: SeatView, hands: Three | NDArray, game: Table) -> None:
    for other in range(OTHERS):
        game.hands[seat_after(view.seat, other + 1)] = hands[other]
    sample_passes(view, fold_in(fold_in(game.deal_key, -1), 1), game)


@kernel
def write_chances(views: Rows, table: NDArray, chances: NDArray) -> None:
    """Fill a zeroed (n, 3, 52)."""
    clues, ways = scratch_clues(), scratch_ways()
    for row in range(len(views)):
        view, unseen = views[row], unseen_cards(views[row])
        if view.phase == PASSING:
            for card in range(CARDS):
                for other in range(OTHERS):
                    chances[row, other, card] = ((unseen ^ view.passed) >> card & 1) / OTHERS
            continue
        weigh_by_trust(view, table, clues)
        count_ways(clues, ways)
        add_chances(clues, ways, chances[row])
        placed = unseen & view.passed
        while placed:
            chances[row, view.direction - 1, lowest(placed)] = 1
            placed = without_lowest(placed)


@kernel
def deal_again(views: Rows, table: NDArray, games: Rows) -> None:
    """Give games that were sampled evenly, as many for each view, hands drawn by weight."""
    clues, ways, each = scratch_clues(), scratch_ways(), len(games) // max(len(views), 1)
    for row in range(len(views)):
        view = views[row]
        if view.phase == PASSING:
            continue
        weigh_by_trust(view, table, clues)
        count_ways(clues, ways)
        for game in games[row * each : (row + 1) * each]:
            give_hands(view, draw_hands(view, clues, ways, rng_key_of(game)), game)
