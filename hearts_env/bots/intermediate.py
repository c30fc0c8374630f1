"""`intermediate` plans its hand. Of the cards that are gone it remembers only Q♠ and J♦.

Each legal card is scored as a sum of considerations times their weights, and the best is played.
"""

import numpy as np

from hearts_env.bots.passing import HIGH_DIAMONDS, plan_pass
from hearts_env.bots.reading import (
    HIGH_SPADES,
    LOW_SPADES,
    bonus_jack,
    height,
    is_discarding,
    is_last,
    overtakes,
    queen_is_out,
)
from hearts_env.bots.weights import WEIGHTS, Weights
from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount
from hearts_env.compiler.linking import linked
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.state import PASSING, VIEW, SeatView

EARLY_PLAYS = 3 * SEATS  # in the first three tricks nearly everyone can follow suit


@linked(VIEW, WEIGHTS)
def choose_as_intermediate(view: SeatView, w: Weights) -> int:
    if view.phase == PASSING:
        return highest(plan_pass(view, w))
    best_card, best_score = 0, -np.inf
    cards = view.legal
    while cards:
        card, cards = lowest(cards), deck.without_lowest(cards)
        score = habit_score(view, card, w)
        if score > best_score:
            best_card, best_score = card, score
    return best_card


@helper
def habit_score(view: SeatView, card: int, w: Weights) -> float:
    score = _jack_score(view, card, w.jack) if bonus_jack(view) else 0.0
    if not view.trick:
        return score + _lead_score(view, card, w.lead)
    if is_discarding(view):
        return score + _discard_score(view, card, w.discard)
    return score + _follow_score(view, card, w.follow)


@helper
def _lead_score(view: SeatView, card: int, w: Weights) -> float:
    bit, length = 1 << card, popcount(view.hand & deck.suit_mates(card))
    holds_queen = view.hand & deck.QUEEN_OF_SPADES != 0
    score = w.height * height(card) + w.short_suit / length
    if bit & deck.HEARTS:
        score += w.low_heart * (deck.rank_of(card) <= deck.THREE)
        return score + w.heart + w.high_heart * height(card)
    if bit & deck.SPADES and not view.gone & deck.QUEEN_OF_SPADES:
        if bit & deck.QUEEN_OF_SPADES:
            return score + w.queen
        if holds_queen:
            return score + w.spade_with_queen
        if bit & HIGH_SPADES:
            return score + w.honour_into_queen
        if view.hand & HIGH_SPADES:
            return score + w.spade_with_honour
        return score + w.flush_queen + w.flush_high * height(card)
    score += w.cash_early * height(card) * (view.play_count < EARLY_PLAYS)
    return score + holds_queen * (w.high_with_queen * height(card) + w.void_for_queen / length)


@helper
def _follow_score(view: SeatView, card: int, w: Weights) -> float:
    bit = 1 << card
    if not overtakes(view, card):
        return w.duck_high * height(card) + w.drop_queen * (bit & deck.QUEEN_OF_SPADES != 0)
    if (view.trick | bit) & deck.QUEEN_OF_SPADES:
        return w.win_queen + w.queen_herself * (bit & deck.QUEEN_OF_SPADES != 0) + height(card)
    safe = is_last(view) or view.play_count < SEATS
    score = w.win_hearts * popcount((view.trick | bit) & deck.HEARTS)
    if bit & HIGH_SPADES and queen_is_out(view):
        score += w.shed_honour if safe else w.honour_into_queen
    if safe and not view.trick & deck.PENALTY_CARDS:
        return score + w.win_clean + w.shed_high * height(card)
    if not view.legal & deck.below(view.winning_card):
        score += (w.high_anyway if safe or not bit & deck.HEARTS else w.high_heart) * height(card)
    if safe:
        return score + w.shed_high * height(card)
    risk = view.play_count / CARDS + queen_is_out(view) * (bit & deck.SPADES == 0) * w.queen_out
    return score + w.overtake + w.overtake_high * height(card) + w.risk * risk * height(card)


@helper
def _discard_score(view: SeatView, card: int, w: Weights) -> float:
    bit = 1 << card
    score = w.height * height(card) + w.short_suit / popcount(view.hand & deck.suit_mates(card))
    if bit & deck.HEARTS:
        return score + w.heart + w.high_heart * height(card)
    if bit & deck.QUEEN_OF_SPADES:
        return score + w.queen
    if bit & HIGH_SPADES and queen_is_out(view):
        return score + w.honour
    if bit & LOW_SPADES and not view.gone & deck.QUEEN_OF_SPADES:
        return score + w.spade_guard
    return score


@helper
def _jack_score(view: SeatView, card: int, w: Weights) -> float:
    bit, wins = 1 << card, overtakes(view, card)
    if (view.trick | bit) & bonus_jack(view):
        if not wins:
            return w.give_away if bit & bonus_jack(view) else 0.0
        unbeatable = is_last(view) or bit & HIGH_DIAMONDS != 0
        return w.win + height(card) if unbeatable or view.trick & bonus_jack(view) else w.expose
    return w.spend_catcher if bit & HIGH_DIAMONDS and not view.gone & bonus_jack(view) else 0.0
