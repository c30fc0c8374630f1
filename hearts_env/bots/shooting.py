"""Shooting the moon: judging the hand afresh at every move, passing for it and playing for it."""

import numpy as np

from hearts_env.bots import counting, reading
from hearts_env.bots.counting import Suit
from hearts_env.bots.match import moon_loses_match
from hearts_env.bots.odds import FEW, PER_CARD
from hearts_env.bots.passing import best_mix, picks_left, scratch_options
from hearts_env.bots.reading import height, is_discarding, is_last, queen_is_out, share_of_hand
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import lowest, popcount
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, RANKS, SUITS
from hearts_env.engine.scoring import MOON_POINTS, can_shoot, moon_cards, points_in
from hearts_env.engine.state import HOLD, SeatView
from hearts_env.engine.views import unseen_cards

HOPELESS = -1000.0
FEWEST_HONOURS = 4


@helper
def has_moon_strength(view: SeatView, moon_bias: float) -> bool:
    """A quick first look, so that most hands skip `moon_prospect`."""
    own_tricks = view.taken[view.seat]
    honours = popcount((view.hand | view.played[view.seat] & own_tricks) & reading.HONOURS)
    return honours + moon_bias >= FEWEST_HONOURS or own_tricks & deck.PENALTY_CARDS != 0


@helper
def _suit_prospect(which: int, own: int, rivals: int, w: Weights) -> float:
    controls = own > rivals  # as numbers, the set with the higher top card is the larger
    long_cards = max(popcount(own) - popcount(rivals) / 2, 0)
    worth = w.control * controls + w.running * controls * long_cards
    if which == deck.HEART:
        return worth + w.heart_loser * counting.losers(own, rivals) + w.heart_control * controls
    return worth + w.side_loser * counting.losers(own, rivals)


@helper
def plan_moon_pass(view: SeatView, w: Weights) -> tuple[int, float]:
    """The low cards to pass for a moon, and its prospect: above zero, it is worth trying."""
    if not can_shoot(view, view.seat) or moon_loses_match(view):
        return 0, HOPELESS
    options = scratch_options()
    for which in range(SUITS):
        held = kept = view.hand & deck.suit_cards(which)
        for given in range(picks_left(view) + 1):
            options.cards[which, given] = held ^ kept
            worth = _suit_prospect(which, kept, deck.suit_cards(which) ^ kept, w)
            options.worth[which, given] = worth if given <= popcount(held) else -np.inf
            kept = deck.without_lowest(kept)
    cards, worth = best_mix(options, picks_left(view))
    return cards, worth + w.before_pass


@helper
def moon_prospect(view: SeatView, w: Weights) -> float:
    """Above zero, the moon is worth trying for."""
    if not can_shoot(view, view.seat) or moon_loses_match(view):
        return HOPELESS
    if view.trick & moon_cards(view) and not view.legal & deck.above(view.winning_card):
        return HOPELESS
    taken, progress = view.taken[view.seat], view.play_count / CARDS
    prospect = w.base + w.progress * progress + w.on_lead * (view.trick == 0)
    prospect += w.hearts_taken * popcount(taken & deck.HEARTS) / RANKS
    prospect += w.queen_taken * (taken & deck.QUEEN_OF_SPADES != 0)
    prospect += w.queen_held * (view.hand & deck.QUEEN_OF_SPADES != 0)
    missing_jack = moon_cards(view) & deck.JACK_OF_DIAMONDS & unseen_cards(view)
    prospect += w.jack_missing * (missing_jack != 0)
    for which in range(SUITS):
        cards = deck.suit_cards(which)
        prospect += _suit_prospect(which, view.hand & cards, unseen_cards(view) & cards, w)
    return prospect


@helper
def moon_outlook(view: SeatView, w: Weights) -> float:
    """What a closer look at the hand and the trick adds to that prospect."""
    hearts, unseen = view.hand & deck.HEARTS, unseen_cards(view)
    tops = counting.top_cards(view)
    outlook = (w.top_cards + w.top_cards_with_points * _at_risk(view)) * share_of_hand(view, tops)
    outlook += w.beatable_cards * FEW[popcount(view.hand ^ tops)]
    outlook += w.hearts_out * FEW[popcount(unseen & deck.HEARTS)]
    outlook += w.honours * share_of_hand(view, view.hand & reading.HONOURS)
    outlook += w.low_cards * share_of_hand(view, view.hand & reading.LOW_CARDS)
    high_hearts_out = popcount(unseen & deck.HEARTS & reading.HONOURS)
    outlook += w.no_hearts * (hearts == 0) + w.high_hearts_out * high_hearts_out
    outlook += w.lowest_heart_beaten * FEW[popcount(unseen & deck.HEARTS & -(hearts & -hearts))]
    outlook += w.has_points * (view.taken[view.seat] & deck.PENALTY_CARDS != 0)
    outlook += w.queen_out * queen_is_out(view) + w.hold_hand * (view.direction == HOLD)
    outlook += w.points_in_trick * (view.trick & deck.PENALTY_CARDS != 0)
    outlook += w.queen_in_trick * (view.trick & deck.QUEEN_OF_SPADES != 0)
    return outlook + w.discarding * is_discarding(view)


@helper
def sure_moon_leads(view: SeatView) -> int:
    """The top cards, if leading them is sure to win every trick that is left, and the moon."""
    if view.trick or not can_shoot(view, view.seat) or moon_loses_match(view):
        return 0
    tops = counting.top_cards(view)
    for which in range(SUITS):
        cards = deck.suit_cards(which)
        unseen = unseen_cards(view) & cards
        if (view.hand ^ tops) & cards and popcount(tops & cards) < popcount(unseen):
            return 0
    return tops & view.legal


@helper
def shooting_score(view: SeatView, suit: Suit, card: int, w: Weights) -> float:
    """Play losing cards while tricks hold no points, and then win every trick."""
    bit = 1 << card
    if is_discarding(view):
        losers_after = counting.losers(suit.own ^ bit, suit.rivals)
        weakness = counting.losers(suit.own, suit.rivals) - losers_after
        score = w.discard_points * (bit & moon_cards(view) != 0) + w.discard_loser * weakness
        return score + w.discard_height * counting.standing(suit, card) - height(card)
    holds = counting.chance_to_hold(view, suit, card)
    points_at_stake = 1.0 if (view.trick | bit) & moon_cards(view) else min(suit.discards, 1.0)
    if suit.rivals & deck.PENALTY_CARDS and not is_last(view):
        points_at_stake = max(points_at_stake, w.queen_at_stake * suit.queen_behind)
    score = w.lose_points * (1 - holds) * points_at_stake
    if view.trick:
        return score + w.win * holds + w.spend_winner * counting.standing(suit, card) - height(card)
    score += w.lead_winner * holds + w.lead_heart * (bit & deck.HEARTS != 0)
    score += w.lead_long * popcount(suit.own) / RANKS + w.lead_height * height(card)
    loser = lowest(suit.own) == card and counting.losers(suit.own, suit.rivals) > 0.5
    return score + w.lead_loser_early * loser * (1 - points_at_stake)


@large_helper
def timing_score(view: SeatView, suit: Suit, card: int, w: Weights) -> float:
    """In which order a shooter should part with its cards."""
    bit, trick, length = 1 << card, view.trick | 1 << card, popcount(suit.own) / SUITS
    tops = share_of_hand(view, counting.top_cards(view))
    hearts_left = popcount(deck.HEARTS & ~view.gone) / RANKS
    high = w.high + w.high_for_points * (trick & deck.PENALTY_CARDS != 0) + w.high_with_tops * tops
    score = (high + w.high_over_many * popcount(suit.rivals & bit - 1) / SUITS) * height(card)
    score += (w.length + w.heart_length * (bit & deck.HEARTS != 0)) * length
    holding = w.hold + w.hold_queen * (trick & deck.QUEEN_OF_SPADES != 0) + w.hold_with_tops * tops
    holding += w.hold_with_points * _at_risk(view) + w.hold_late * PER_CARD[popcount(view.hand)]
    score += holding * counting.chance_to_hold(view, suit, card)
    if bit & deck.SPADES and not view.gone & deck.QUEEN_OF_SPADES:
        score += w.draw_queen * counting.chance_of_queen(view, suit, card)
        score += w.spade_with_tops * tops + w.spade_before_hearts * hearts_left
    top = w.top_with_hearts * FEW[popcount(view.hand & deck.HEARTS)]
    top += w.top_before_hearts * hearts_left
    top += w.top_draws * FEW[popcount(suit.rivals)] + w.top_with_losers * min(suit.losers, 1.0)
    return score + top * (suit.rivals < bit)


@helper
def _at_risk(view: SeatView) -> float:
    """From 0 to 1, the points that the seat is left with if its moon fails now."""
    return points_in(view, view.taken[view.seat] & deck.PENALTY_CARDS) / MOON_POINTS
