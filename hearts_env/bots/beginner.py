"""`beginner` looks only at its own hand and the trick."""

from hearts_env.bots.reading import HIGH_SPADES, bonus_jack, is_discarding, is_last
from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import highest, lowest
from hearts_env.compiler.linking import linked
from hearts_env.engine.cards import HEARTS, QUEEN_OF_SPADES, RANKS, TWOS, above, below
from hearts_env.engine.state import PASSING, VIEW, SeatView


@linked(VIEW)
def choose_as_beginner(view: SeatView) -> int:
    spare = _prefer(view.legal, ~bonus_jack(view))
    if view.phase == PASSING:
        return _highest_rank(spare)
    if not view.trick:
        return _lowest_rank(_prefer(spare, ~QUEEN_OF_SPADES))
    if not is_discarding(view):
        return _follow(view, spare)
    return _highest_rank(_prefer(_prefer(_prefer(spare, QUEEN_OF_SPADES), HIGH_SPADES), HEARTS))


@helper
def _follow(view: SeatView, spare: int) -> int:
    winners = view.legal & above(view.winning_card)
    if winners and not view.trick & QUEEN_OF_SPADES:
        if view.trick & bonus_jack(view):
            return highest(_prefer(winners, ~QUEEN_OF_SPADES))
        if is_last(view) and winners & bonus_jack(view):
            return lowest(bonus_jack(view))
    if spare & below(view.winning_card):
        return highest(spare & below(view.winning_card))
    spare = _prefer(spare, ~QUEEN_OF_SPADES)
    return highest(spare) if is_last(view) else lowest(spare)


@helper
def _prefer(cards: int, wanted: int) -> int:
    return cards & wanted if cards & wanted else cards


@helper
def _ranks_in(cards: int) -> int:
    return (cards | cards >> RANKS | cards >> 2 * RANKS | cards >> 3 * RANKS) & (1 << RANKS) - 1


@helper
def _highest_rank(cards: int) -> int:
    return highest(cards & TWOS << highest(_ranks_in(cards)))


@helper
def _lowest_rank(cards: int) -> int:
    return lowest(cards & TWOS << lowest(_ranks_in(cards)))
