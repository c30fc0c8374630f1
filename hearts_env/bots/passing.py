"""Planning a whole pass: the best cards to give from each suit, then the best mix of suits."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.reading import HIGH_SPADES, LOW_SPADES, bonus_jack, height
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount, scratch
from hearts_env.compiler.memory import dtype_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import PASS_SIZE, SUITS
from hearts_env.engine.state import SeatView

HIGH_DIAMONDS = deck.DIAMONDS & -(deck.JACK_OF_DIAMONDS << 1)


class Options:
    """For each suit and each number of cards given from it: which, and the worth of the rest."""

    cards: Annotated[NDArray, "i8", (SUITS, PASS_SIZE + 1)]
    worth: Annotated[NDArray, "f8", (SUITS, PASS_SIZE + 1)]


scratch_options = scratch(dtype_of(Options))


@helper
def picks_left(view: SeatView) -> int:
    return PASS_SIZE - popcount(view.passed)


@helper
def plan_pass(view: SeatView, w: Weights) -> int:
    """The cards still to pass, chosen to leave the safest hand."""
    options = scratch_options()
    for suit in range(SUITS):
        held = view.hand & deck.suit_cards(suit)
        top = deck.top_card(held)
        options.cards[suit, 0], options.worth[suit, 0] = 0, _worth(view, suit, held, w)
        from_top = under_top = 0
        for given in range(1, picks_left(view) + 1):
            options.worth[suit, given] = -np.inf
            if given <= popcount(held):
                from_top |= deck.top_card(held ^ from_top)
                options.cards[suit, given] = from_top
                options.worth[suit, given] = _worth(view, suit, held ^ from_top, w)
            if given < popcount(held) and (suit >= deck.HEART or held & bonus_jack(view)):
                # The top card may be a stopper, a cover for Q♠, or J♦ itself.
                under_top |= deck.top_card(held ^ top ^ under_top)
                worth = _worth(view, suit, held ^ under_top, w)
                if worth > options.worth[suit, given]:
                    options.cards[suit, given], options.worth[suit, given] = under_top, worth
    return best_mix(options, picks_left(view))[0]


@helper
def best_mix(options: Options, picks: int) -> tuple[int, float]:
    """The `picks` cards, over all suits, that leave the most worth; and that worth."""
    best_cards, best_worth = 0, -np.inf
    for clubs in range(picks + 1):
        for diamonds in range(picks - clubs + 1):
            for hearts in range(picks - clubs - diamonds + 1):
                given = (clubs, diamonds, hearts, picks - clubs - diamonds - hearts)
                cards, worth = 0, 0.0
                for suit in range(SUITS):
                    cards |= options.cards[suit, given[suit]]
                    worth += options.worth[suit, given[suit]]
                if worth > best_worth:
                    best_cards, best_worth = cards, worth
    return best_cards, best_worth


@helper
def _worth(view: SeatView, suit: int, kept: int, w: Weights) -> float:
    if suit == deck.SPADE:
        return _spades_worth(view, kept, w.keep_spades)
    if suit == deck.HEART:
        return _guarded_worth(kept, w.keep_hearts) + _spoiler_worth(view, kept, w.keep_hearts)
    worth = _guarded_worth(kept, w.keep_minor)
    if suit == deck.CLUB:
        worth += w.keep_minor.a_club * (kept != 0)  # the first trick is a free discard
        worth += w.keep_minor.two_of_clubs * (kept & deck.TWO_OF_CLUBS != 0)
    if suit == deck.DIAMOND and view.jd_bonus:
        worth += w.jack.keep * (kept & deck.JACK_OF_DIAMONDS != 0)
        worth += w.jack.keep_catcher * popcount(kept & HIGH_DIAMONDS)
    return worth


@helper
def _guarded_worth(kept: int, w: Weights) -> float:
    """A card is a danger in so far as it is high and has few lower ones to guard it."""
    worth = w.length[min(popcount(kept), len(w.length) - 1)]
    for guards in range(popcount(kept)):
        exposure = height(lowest(kept)) - guards / deck.ACE
        place = min(guards, len(w.exposure) - 1)
        worth += exposure * (w.exposure[place] + exposure * w.high_exposure[place])
        kept = deck.without_lowest(kept)
    return worth


@helper
def _spoiler_worth(view: SeatView, kept: int, w: Weights) -> float:
    """A receiver can hardly shoot the moon with a heart that the passer can beat."""
    given = (view.hand | view.passed) & deck.suit_cards(deck.HEART) & ~kept
    if not kept:
        return 0.0
    return w.spoiler * (lowest(given) < highest(kept)) + w.stopper * height(highest(kept)) ** 2


@helper
def _spades_worth(view: SeatView, kept: int, w: Weights) -> float:
    guards = popcount(kept & LOW_SPADES)
    worth = w.guard * guards
    if kept & deck.QUEEN_OF_SPADES:
        return worth + w.queen[min(popcount(kept) - 1, len(w.queen) - 1)]
    if kept & HIGH_SPADES:
        worth += w.honour[min(guards, len(w.honour) - 1)]
        worth += w.second_honour * (popcount(kept & HIGH_SPADES) - 1)
    if (view.hand | view.passed) & deck.QUEEN_OF_SPADES:
        worth += w.queen_passed[view.direction - 1]
    return worth
