"""Noticing a seat that is shooting the moon, and stopping it."""

from hearts_env.bots.counting import Suit, chance_to_hold, hearts_to_come, standing
from hearts_env.bots.reading import height, is_discarding, is_last
from hearts_env.bots.weights import Weights
from hearts_env.engine.cards import (
    CARDS,
    HEARTS,
    PENALTY_CARDS,
    QUEEN_OF_SPADES,
    RANKS,
    SEATS,
    seat_after,
)
from hearts_env.engine.intrinsics import count, highest, lowest
from hearts_env.engine.jit import helper
from hearts_env.engine.rules import trick_size
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import NOBODY, SeatView


@helper
def spot_shooter(view: SeatView, w: Weights) -> tuple[int, float]:
    """The other seat that alone may still shoot, if any, and alarm at a moon from 0 to 1."""
    for step in range(1, SEATS):
        seat = seat_after(view.seat, step)
        if view.taken[seat] & PENALTY_CARDS and can_shoot(view, seat):
            return seat, _alarm(view, seat, w)
    return NOBODY, min(max(w.unprovoked, 0.0), 1.0) * can_shoot(view, seat_after(view.seat, 1))


@helper
def _alarm(view: SeatView, seat: int, w: Weights) -> float:
    taken = view.taken[seat]
    alarm = w.base + w.hearts_taken * count(taken & HEARTS) / RANKS
    alarm += w.queen_taken * (taken & QUEEN_OF_SPADES != 0)
    alarm += w.queen_self_taken * (view.played[seat] & QUEEN_OF_SPADES != 0)
    alarm += w.tricks_taken * count(taken) / CARDS + w.progress * view.play_count / CARDS
    alarm += w.own_hearts_taken * (view.played[seat] & taken & HEARTS != 0)
    lead = view.play_count - trick_size(view)
    if view.trick and view.play_seats[lead] == seat:
        alarm += w.leading + w.leading_high * height(view.play_cards[lead])
    return min(max(alarm, 0.0), 1.0)


@helper
def stopping_score(view: SeatView, suit: Suit, card: int, shooter: int, w: Weights) -> float:
    """What a card is worth if a moon is surely under way."""
    bit = 1 << card
    to_come = seat_after(shooter, -view.seat) < SEATS - trick_size(view)
    shooter_loses = view.trick != 0 and shooter != NOBODY and view.winning_seat != shooter
    spoiled = shooter_loses and (is_last(view) or not to_come)
    if spoiled and view.trick & PENALTY_CARDS:
        return 0.0
    if is_discarding(view):
        if bit & PENALTY_CARDS and spoiled:
            return w.split_points + w.split_low * (card == lowest(suit.own))
        fed = w.feed_heart * (bit & HEARTS != 0) + w.feed_queen * (bit == QUEEN_OF_SPADES)
        return fed + _spending(suit, card, w)
    points = 1.0 if (view.trick | bit) & PENALTY_CARDS else min(hearts_to_come(view, suit), 1.0)
    stops = points * chance_to_hold(view, suit, card)
    score = stops * (w.take_queen if (view.trick | bit) & QUEEN_OF_SPADES else w.take_heart)
    score += w.lead_heart * (view.trick == 0 and bit & HEARTS != 0)
    return score + (1 - stops) * _spending(suit, card, w)


@helper
def _spending(suit: Suit, card: int, w: Weights) -> float:
    """The cost of parting with a suit's best card, or with a guard that it needs."""
    best = highest(suit.own)
    if card == best:
        weight = w.spend_heart_stopper if 1 << card & HEARTS else w.spend_stopper
        return weight * standing(suit, best)
    needed = suit.rivals > suit.own and count(suit.own) <= count(suit.rivals >> best) + 1
    return w.spend_stoppers_guard * standing(suit, best) * needed
