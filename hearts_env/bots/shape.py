"""How a card sits among the rest of its suit, in the hand and among the unseen cards."""

from hearts_env.bots import counting
from hearts_env.bots.counting import Suit
from hearts_env.bots.odds import FEW, PER_CARD
from hearts_env.bots.reading import LOW_SPADES, height, overtakes
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import large_helper
from hearts_env.compiler.intrinsics import highest, popcount
from hearts_env.engine.cards import HEARTS, RANKS, SEATS, SPADES
from hearts_env.engine.state import HOLD, SeatView


@large_helper
def shape_score(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    """What it is worth to play this card, judged by its neighbours."""
    bit, length = 1 << card, popcount(suit.own)
    lower, higher = popcount(suit.rivals & bit - 1), popcount(suit.rivals >> card)
    guarded, gap = FEW[popcount(suit.own & bit - 1)], counting.gap_above(suit, card)
    few_exits = PER_CARD[1 + popcount(exits & ~bit)]

    score = (w.lower + w.spade_lower * (bit & SPADES != 0)) * lower / SEATS
    score += (w.any_lower + w.short_and_high * PER_CARD[length]) * FEW[lower]
    score += w.higher * higher / SEATS + w.sure_loser * (lower == 0 < higher)
    score += w.gap_above * gap + w.gap_below * counting.gap_below(suit, card)
    score += w.guarded * guarded + w.lowest * (guarded == 0) + w.singleton * (length == 1)
    score += w.best_beaten * FEW[popcount(suit.rivals >> highest(suit.own))]
    shed = suit.losers - counting.losers(suit.own ^ bit, suit.rivals)
    score += w.losers * suit.losers + w.loser_shed * shed

    best = w.best + w.best_guarded * guarded + w.best_beatable * gap + w.best_stuck * few_exits
    score += best * counting.is_suits_best(suit, card)
    score += (w.heart_guarded * guarded + w.heart_stuck * few_exits) * (bit & HEARTS != 0)
    score += (w.exit + w.exit_past_voids * (SEATS - 1 - suit.holders)) * (exits & bit != 0)
    score += w.low_spade_over * ((bit & LOW_SPADES != 0) & overtakes(view, card))
    score += w.hearts_left * popcount(HEARTS & ~view.gone) / RANKS * counting.standing(suit, card)
    score += w.high_with_top_heart * height(card) * counting.controls_hearts(view)
    taking = w.take_in_hold_hand * (view.direction == HOLD) + w.take_from_length * length / SEATS
    return score + taking * counting.chance_to_take(view, suit, card)
