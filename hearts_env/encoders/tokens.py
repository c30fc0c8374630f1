"""`tokens` is 76 integers from one vocabulary, for an embedding layer.

The token 0 is padding, and the vocabulary's size is `space.high.max() + 1`.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import clearer, lowest, popcount
from hearts_env.encoders.layout import Part, record_of
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, SEATS, seat_after, without_lowest
from hearts_env.engine.state import DIRECTIONS, SeatView

SCORE_STEPS = 100  # one token a point at the usual target

# Where each kind of token starts. 0 is padding.
DIRECTION = 1
HELD = DIRECTION + 2 * len(DIRECTIONS)
PASSED = HELD + CARDS
RECEIVED = PASSED + CARDS
PLAY = RECEIVED + CARDS
LOWEST_SCORE = PLAY + SEATS * CARDS
ZERO_SCORE = LOWEST_SCORE + SCORE_STEPS
VOCABULARY = ZERO_SCORE + SCORE_STEPS
BOUNDS = 0, VOCABULARY - 1

PARTS = (
    Part(
        "direction",
        1,
        f"This is {DIRECTION} plus 0 to 3 for hold, left, across or right, and 4 more in a match.",
    ),
    Part(
        "scores",
        SEATS,
        f"Each seat has {ZERO_SCORE} plus its match total as a whole percentage of the target, "
        "which is no lower than −100.",
    ),
    Part("hand", HAND_SIZE, f"Each card held is {HELD} plus its number, in ascending order."),
    Part("passed", PASS_SIZE, f"Each card passed is {PASSED} plus its number, in ascending order."),
    Part(
        "received",
        PASS_SIZE,
        f"Each card received is {RECEIVED} plus its number, in ascending order.",
    ),
    Part("plays", CARDS, f"Each play in order is {PLAY} + 52 × its seat + its card."),
)
TOKENS = record_of(PARTS, np.int64)
_clear = clearer(TOKENS, "hand", "plays")


@helper
def write_tokens(view: SeatView, out: Any) -> None:
    _clear(out)
    out.direction = DIRECTION + view.direction + len(DIRECTIONS) * view.is_match
    for step in range(SEATS):
        score = view.scores[seat_after(view.seat, step)] * SCORE_STEPS // view.target
        out.scores[step] = ZERO_SCORE + max(score, -SCORE_STEPS)
    _list_cards(view.hand, HELD, out.hand)
    _list_cards(view.passed, PASSED, out.passed)
    _list_cards(view.received, RECEIVED, out.received)
    for play in range(view.play_count):
        step = seat_after(view.play_seats[play], -view.seat)
        out.plays[play] = PLAY + CARDS * step + view.play_cards[play]


@helper
def _list_cards(cards: int, first_token: int, out: NDArray) -> None:
    for place in range(popcount(cards)):
        out[place] = first_token + lowest(cards)
        cards = without_lowest(cards)
