"""What the other seats' passes and plays suggest about their hands.

A clue is a row of a learned table, which says for every card how much likelier the seat now is to
hold it. A seat's rows are added up. A play is read in the setting in which it was made, so the
order of play matters. `tools/fit_belief.py` learns the table.
"""

from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import lowest, popcount, scratch, select
from hearts_env.compiler.memory import Int64, dtype_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, RANKS, SEATS, seat_after
from hearts_env.engine.sampling import may_hold
from hearts_env.engine.state import HOLD, SeatView
from hearts_env.engine.views import unseen_cards

KINDS = 5
LEAD, DUCK, BEAT, TAKE, DISCARD = range(KINDS)  # to take is to beat as the trick's last card
STAGES = 4
_STAGE_OF_TRICK = np.array([0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 3])
MOONS = 4
NO_POINTS, OWN_MOON, OTHERS_MOON, NO_MOON = range(MOONS)
STAKES = 6  # Q♠ is out, gone or in the trick; and the trick holds a heart or does not
DEPLETIONS = 6  # 0 to 3, 4 to 7 or more of the suit have gone; the seat played one or not
ROLES = 5  # a hold hand, or else the seat passed to the viewer, got its pass, did both or neither

# The table's sections. Each but the last has a row for every card in each of its settings.
_SETTINGS = (KINDS * STAGES * MOONS, KINDS * STAKES, KINDS * DEPLETIONS, 2 * RANKS, 1)
BY_STAGE, BY_STAKE, BY_DEPLETION, BY_TOP_CARD, RECEIVED, BY_ROLE = (
    CARDS * sum(_SETTINGS[:section]) for section in range(len(_SETTINGS) + 1)
)
ROWS, COLUMNS = BY_ROLE + ROLES, 64  # a row is padded to fill one vector
ROWS_A_PLAY = 4

STEP = 1 + 1 / 32  # an entry of 1 multiplies the card's weight by this
LIMIT = 112  # of a sum of entries, so that no play, however odd, rules a deal out
_WEIGHT_OF_SUM = np.cumprod(np.full(2 * LIMIT + 1, STEP))  # `exp` would vary with the machine
_WEIGHT_OF_SUM /= _WEIGHT_OF_SUM[LIMIT]

FULL_TRUST = 256

LEARNED = np.load(Path(__file__).with_name("learned-v0.npy"))  # (ROWS, COLUMNS) int8

OTHERS, MOST_UNSEEN = SEATS - 1, CARDS - HAND_SIZE


class Clues:
    # By steps from the viewer, whose own are never added up.
    found: Annotated[NDArray, "i8", SEATS]
    rows: Annotated[NDArray, "i2", (SEATS, ROWS_A_PLAY * HAND_SIZE + PASS_SIZE + 1)]
    # For left, across and right. `weights` has the unplaced cards only, in ascending order.
    unplaced: Int64  # the unseen cards that the viewer did not pass
    room: Annotated[NDArray, "i8", OTHERS]  # how many of them the seat holds
    sums: Annotated[NDArray, "i2", COLUMNS]
    weights: Annotated[NDArray, "f8", (MOST_UNSEEN, OTHERS)]


scratch_clues = scratch(dtype_of(Clues))


@helper
def weigh_cards(view: SeatView, table: NDArray, clues: Clues) -> None:
    """Give each unplaced card a weight for each seat, after the pass. It is 0 where it cannot lie.

    A deal's chance is in proportion to the product of its cards' weights.
    """
    read_clues(view, clues)
    for other in range(OTHERS):
        weigh_for_seat(view, table, other, FULL_TRUST, clues)


@helper
def weigh_for_seat(view: SeatView, table: NDArray, other: int, trust: int, clues: Clues) -> None:
    """After `read_clues`. The less the `trust`, the nearer the weights stay to 1."""
    sums = clues.sums
    for column in range(COLUMNS):
        sums[column] = 0
    for found in range(clues.found[other + 1]):
        row = table[clues.rows[other + 1, found]]
        for column in range(COLUMNS):
            sums[column] += row[column]
    left, possible = clues.unplaced, may_hold(view, seat_after(view.seat, other + 1))
    for place in range(popcount(left)):
        card, left = lowest(left), deck.without_lowest(left)
        weight = weight_of(sums[card] * trust // FULL_TRUST)
        clues.weights[place, other] = weight * (possible >> card & 1)


@helper
def weight_of(entries: int) -> float:
    return _WEIGHT_OF_SUM[LIMIT + min(max(entries, -LIMIT), LIMIT)]


@large_helper
def read_clues(view: SeatView, clues: Clues) -> None:
    placed = unseen_cards(view) & view.passed
    clues.unplaced, clues.found[0] = unseen_cards(view) ^ placed, 0
    for step in range(1, SEATS):
        known = view.played[seat_after(view.seat, step)] | placed * (step == view.direction)
        clues.room[step - 1], clues.found[step] = HAND_SIZE - popcount(known), 0
        _add_clue(clues, step, BY_ROLE + role_of(view, step))
        cards = passed_to_viewer(view, step)
        while cards:
            _add_clue(clues, step, RECEIVED + lowest(cards))
            cards = deck.without_lowest(cards)
    _read_plays(view, clues)


@helper
def _read_plays(view: SeatView, clues: Clues) -> None:
    gone = trick = top = penalised = 0
    for play in range(view.play_count):
        card = view.play_cards[play] & deck.ANY_CARD
        seat, place = view.play_seats[play], play % SEATS
        if place == 0:  # the leader took the last trick
            penalised |= (trick & deck.PENALTY_CARDS != 0) << seat
            trick, top = 0, card
        step, suit, last = seat_after(seat, -view.seat), deck.suit_mates(card), place == SEATS - 1
        kind, beats = kind_of(card, top, place), deck.above(top) >> card & 1 != 0
        stage, stake = stage_of(play, penalised, seat), stake_of(gone, trick)
        has_played = gone & suit & view.played[seat] != 0
        depletion = 2 * min(popcount(gone & suit) // SEATS, 2) + has_played
        _add_clue(clues, step, BY_STAGE + CARDS * (kind * STAGES * MOONS + stage) + card)
        _add_clue(clues, step, BY_STAKE + CARDS * (kind * STAKES + stake) + card)
        _add_clue(clues, step, BY_DEPLETION + CARDS * (kind * DEPLETIONS + depletion) + card)
        _add_clue(clues, step, BY_TOP_CARD + CARDS * (2 * deck.rank_of(top) + last) + card)
        clues.found[step] -= (kind == LEAD) | (kind == DISCARD)  # these ignore the top card
        gone, trick = gone | 1 << card, trick | 1 << card
        top = select(beats, card, top)


@helper
def role_of(view: SeatView, step: int) -> int:
    receives, gives = step == view.direction, SEATS - step == view.direction
    return (view.direction != HOLD) * (1 + gives + 2 * receives)


@helper
def passed_to_viewer(view: SeatView, step: int) -> int:
    return view.received * (SEATS - step == view.direction)


@helper
def kind_of(card: int, top: int, place: int) -> int:
    follows, beats = deck.suit_mates(card) >> top & 1 != 0, deck.above(top) >> card & 1 != 0
    following = DUCK + beats * (1 + (place == SEATS - 1))
    return select(place == 0, LEAD, select(follows, following, DISCARD))


@helper
def stage_of(play: int, penalised: int, seat: int) -> int:
    """`penalised` has a bit for each seat that has taken a heart or Q♠."""
    alone = select(penalised == 1 << seat, OWN_MOON, OTHERS_MOON)
    moon = select(penalised == 0, NO_POINTS, select(popcount(penalised) == 1, alone, NO_MOON))
    return _STAGE_OF_TRICK[play // SEATS] * MOONS + moon


@helper
def stake_of(gone: int, trick: int) -> int:
    queen = (gone & deck.QUEEN_OF_SPADES != 0) + (trick & deck.QUEEN_OF_SPADES != 0)
    return 2 * queen + (trick & deck.HEARTS != 0)


@helper
def _add_clue(clues: Clues, step: int, row: int) -> None:
    clues.rows[step, clues.found[step]] = row
    clues.found[step] += 1
