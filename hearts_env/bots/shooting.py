"""Shooting the moon: judging the hand afresh at every move, passing for it and playing for it."""

import numpy as np

from hearts_env.bots.counting import Suit, chance_to_hold, standing
from hearts_env.bots.match import moon_loses_match
from hearts_env.bots.odds import OUTLASTS
from hearts_env.bots.passing import best_mix, picks_left, scratch_options
from hearts_env.bots.reading import height, is_discarding, is_last
from hearts_env.bots.weights import Weights
from hearts_env.engine.cards import (
    ACE,
    CARDS,
    HEART,
    HEARTS,
    JACK_OF_DIAMONDS,
    KING,
    PENALTY_CARDS,
    QUEEN,
    QUEEN_OF_SPADES,
    RANKS,
    SUITS,
    TWOS,
    above,
    suit_cards,
    without_lowest,
)
from hearts_env.engine.intrinsics import count, highest, lowest
from hearts_env.engine.jit import helper
from hearts_env.engine.scoring import can_shoot, moon_cards
from hearts_env.engine.state import SeatView
from hearts_env.engine.views import unseen_cards

HOPELESS = -1000.0
HONOURS = TWOS << QUEEN | TWOS << KING | TWOS << ACE
FEWEST_HONOURS = 4


@helper
def has_moon_strength(view: SeatView, daring: float) -> bool:
    """A quick first look, which spares most hands the full reckoning."""
    own_tricks = view.taken[view.seat]
    honours = count((view.hand | view.played[view.seat] & own_tricks) & HONOURS)
    return honours + daring >= FEWEST_HONOURS or own_tricks & PENALTY_CARDS != 0


@helper
def _losers(own: int, rivals: int) -> float:
    """The tricks that a suit can be expected to lose when it is led from the top."""
    losers, spent = 0.0, 0
    for rounds in range(count(own)):
        card = highest(own)
        own ^= 1 << card
        beaten = count(rivals >> card) > spent
        losers += beaten * OUTLASTS[count(rivals), rounds]
        spent += beaten
    return losers


@helper
def _suit_prospect(which: int, own: int, rivals: int, w: Weights) -> float:
    controls = own > rivals  # as numbers, the set with the higher top card is the larger
    worth = w.control * controls + w.running * controls * max(count(own) - count(rivals) / 2, 0)
    if which == HEART:
        return worth + w.heart_loser * _losers(own, rivals) + w.heart_control * controls
    return worth + w.side_loser * _losers(own, rivals)


@helper
def plan_moon_pass(view: SeatView, w: Weights) -> tuple[int, float]:
    """The low cards to pass for a moon, and its prospect: above zero, it is worth trying."""
    if not can_shoot(view, view.seat) or moon_loses_match(view):
        return 0, HOPELESS
    options = scratch_options()
    for which in range(SUITS):
        held = kept = view.hand & suit_cards(which)
        for given in range(picks_left(view) + 1):
            options.cards[which, given] = held ^ kept
            worth = _suit_prospect(which, kept, suit_cards(which) ^ kept, w)
            options.worth[which, given] = worth if given <= count(held) else -np.inf
            kept = without_lowest(kept)
    cards, worth = best_mix(options, picks_left(view))
    return cards, worth + w.before_pass


@helper
def moon_prospect(view: SeatView, w: Weights) -> float:
    """Above zero, the moon is worth trying for."""
    if not can_shoot(view, view.seat) or moon_loses_match(view):
        return HOPELESS
    if view.trick & moon_cards(view) and not view.legal & above(view.winning_card):
        return HOPELESS
    taken, progress = view.taken[view.seat], view.play_count / CARDS
    prospect = w.base + w.progress * progress + w.on_lead * (view.trick == 0)
    prospect += w.hearts_taken * count(taken & HEARTS) / RANKS
    prospect += w.queen_taken * (taken & QUEEN_OF_SPADES != 0)
    prospect += w.queen_held * (view.hand & QUEEN_OF_SPADES != 0)
    prospect += w.jack_missing * (moon_cards(view) & JACK_OF_DIAMONDS & unseen_cards(view) != 0)
    for which in range(SUITS):
        cards = suit_cards(which)
        prospect += _suit_prospect(which, view.hand & cards, unseen_cards(view) & cards, w)
    return prospect


@helper
def shooting_score(view: SeatView, suit: Suit, card: int, w: Weights) -> float:
    """Lose the losers while tricks are clean, then win everything."""
    bit = 1 << card
    if is_discarding(view):
        weakness = _losers(suit.own, suit.rivals) - _losers(suit.own ^ bit, suit.rivals)
        score = w.discard_points * (bit & moon_cards(view) != 0) + w.discard_loser * weakness
        return score + w.discard_height * standing(suit, card) - height(card)
    holds = chance_to_hold(view, suit, card)
    points_at_stake = 1.0 if (view.trick | bit) & moon_cards(view) else min(suit.discards, 1.0)
    if suit.rivals & PENALTY_CARDS and not is_last(view):
        points_at_stake = max(points_at_stake, w.queen_at_stake * suit.queen_behind)
    score = w.lose_points * (1 - holds) * points_at_stake
    if view.trick:
        return score + w.win * holds + w.spend_winner * standing(suit, card) - height(card)
    score += w.lead_winner * holds + w.lead_heart * (bit & HEARTS != 0)
    score += w.lead_long * count(suit.own) / RANKS + w.lead_height * height(card)
    loser = lowest(suit.own) == card and _losers(suit.own, suit.rivals) > 0.5
    return score + w.lead_loser_early * loser * (1 - points_at_stake)
