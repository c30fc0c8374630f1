"""Noticing a seat that is shooting the moon, and stopping it."""

from hearts_env.bots import counting, reading
from hearts_env.bots.counting import Suit
from hearts_env.bots.odds import FEW
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount
from hearts_env.engine.cards import (
    CARDS,
    HEARTS,
    PENALTY_CARDS,
    QUEEN_OF_SPADES,
    RANKS,
    SEATS,
    seat_after,
)
from hearts_env.engine.rules import trick_size
from hearts_env.engine.sampling import may_hold
from hearts_env.engine.scoring import can_shoot
from hearts_env.engine.state import HOLD, NOBODY, SeatView
from hearts_env.engine.views import unseen_cards


@helper
def spot_shooter(view: SeatView) -> int:
    """The other seat that has points and alone may still shoot, if any."""
    for step in range(1, SEATS):
        seat = seat_after(view.seat, step)
        if view.taken[seat] & PENALTY_CARDS and can_shoot(view, seat):
            return seat
    return NOBODY


@helper
def alarm_at(view: SeatView, shooter: int, w: Weights) -> float:
    """At 0 or below no moon is feared, and at 1 or above one is surely under way."""
    if shooter != NOBODY:
        alarm = _points_alarm(view, shooter, w.alarm)
        if w.care.thorough:
            alarm += _suspicion(view, shooter, w.suspicion) + _worry(view, w.worry)
        return alarm
    if not can_shoot(view, seat_after(view.seat, 1)):
        return 0.0
    return w.alarm.unprovoked + (_worry(view, w.early_worry) if w.care.thorough else 0.0)


@helper
def _points_alarm(view: SeatView, seat: int, w: Weights) -> float:
    taken = view.taken[seat]
    alarm = w.base + w.hearts_taken * popcount(taken & HEARTS) / RANKS
    alarm += w.queen_taken * (taken & QUEEN_OF_SPADES != 0)
    alarm += w.queen_self_taken * (view.played[seat] & QUEEN_OF_SPADES != 0)
    alarm += w.tricks_taken * popcount(taken) / CARDS + w.progress * view.play_count / CARDS
    alarm += w.own_hearts_taken * (view.played[seat] & taken & HEARTS != 0)
    lead = view.play_count - trick_size(view)
    if view.trick and view.play_seats[lead] == seat:
        alarm += w.leading + w.leading_high * reading.height(view.play_cards[lead])
    return alarm


@helper
def _suspicion(view: SeatView, seat: int, w: Weights) -> float:
    """What the seat's plays and its pass give away. A shooter sheds low cards, and no hearts."""
    played, taken = view.played[seat], view.taken[seat]
    alarm = w.low_cards_shed * popcount(played & ~taken & reading.LOW_CARDS)
    alarm += w.high_hearts * popcount(played & HEARTS & reading.HONOURS)
    alarm += w.low_hearts * popcount(played & HEARTS & reading.LOW_CARDS)
    alarm += w.out_of_hearts * (may_hold(view, seat) & HEARTS == 0)
    if seat_after(seat, view.direction) == view.seat:
        alarm += w.passed + w.passed_low * popcount(view.received & reading.LOW_CARDS)
    alarm += w.taking_trick * _is_taking(view, seat) + w.yet_to_play * _is_to_come(view, seat)
    return alarm + w.first_hearts * FEW[popcount(taken & HEARTS)]


@helper
def _worry(view: SeatView, w: Weights) -> float:
    """How far the stopping of a moon may rest with this hand."""
    hearts, unseen = view.hand & HEARTS, unseen_cards(view)
    alarm = w.hearts_held * FEW[popcount(hearts)] + w.hearts_out * popcount(unseen & HEARTS) / RANKS
    alarm += w.best_heart_beaten * FEW[popcount((unseen & HEARTS) >> highest(hearts | 1))]
    alarm += w.top_cards * reading.share_of_hand(view, counting.top_cards(view))
    alarm += w.honours_out * reading.share_of_hand(view, unseen & reading.HONOURS)
    alarm += w.points_in_trick * (view.trick & PENALTY_CARDS != 0) + w.on_lead * (view.trick == 0)
    return alarm + w.hold_hand * (view.direction == HOLD) + w.queen_out * reading.queen_is_out(view)


@helper
def _is_taking(view: SeatView, seat: int) -> bool:
    return (view.trick != 0) & (view.winning_seat == seat)


@helper
def _is_to_come(view: SeatView, seat: int) -> bool:
    return seat_after(seat, -view.seat) < SEATS - trick_size(view)


@helper
def stopping_score(view: SeatView, suit: Suit, card: int, shooter: int, w: Weights) -> float:
    """What a card is worth if a moon is surely under way."""
    bit = 1 << card
    shooter_loses = view.trick != 0 and shooter != NOBODY and view.winning_seat != shooter
    spoiled = shooter_loses and (reading.is_last(view) or not _is_to_come(view, shooter))
    if spoiled and view.trick & PENALTY_CARDS:
        return 0.0
    if reading.is_discarding(view):
        if bit & PENALTY_CARDS and spoiled:
            return w.split_points + w.split_low * (card == lowest(suit.own))
        fed = w.feed_heart * (bit & HEARTS != 0) + w.feed_queen * (bit == QUEEN_OF_SPADES)
        return fed + _stopper_cost(suit, card, w)
    has_points = (view.trick | bit) & PENALTY_CARDS
    points = 1.0 if has_points else min(counting.hearts_to_come(view, suit), 1.0)
    stops = points * counting.chance_to_hold(view, suit, card)
    score = stops * (w.take_queen if (view.trick | bit) & QUEEN_OF_SPADES else w.take_heart)
    score += w.lead_heart * (view.trick == 0 and bit & HEARTS != 0)
    return score + (1 - stops) * _stopper_cost(suit, card, w)


@helper
def _stopper_cost(suit: Suit, card: int, w: Weights) -> float:
    """The cost of parting with a suit's best card, or with a guard that it needs."""
    best = highest(suit.own)
    if card == best:
        weight = w.spend_heart_stopper if 1 << card & HEARTS else w.spend_stopper
        return weight * counting.standing(suit, best)
    needed = suit.rivals > suit.own and popcount(suit.own) <= popcount(suit.rivals >> best) + 1
    return w.spend_stoppers_guard * counting.standing(suit, best) * needed


@large_helper
def guarding_score(view: SeatView, suit: Suit, card: int, shooter: int, w: Weights) -> float:
    """Also under a moon: which stoppers to keep, and when to take a trick from the shooter."""
    bit, best = 1 << card, counting.is_suits_best(suit, card)
    taking = _is_taking(view, shooter)
    may_take = (shooter != NOBODY) & (taking | _is_to_come(view, shooter))
    score = (w.best_under_shooter * may_take + w.best_when_last * reading.is_last(view)) * best
    score += (w.top + w.top_alone * counting.gap_below(suit, card)) * (suit.rivals < bit)
    high = w.high + w.high_past_voids * (SEATS - 1 - suit.holders)
    score += (high + w.high_with_losers * suit.losers) * counting.standing(suit, card)
    heart = w.heart + w.heart_draws * counting.hearts_to_come(view, suit)
    heart += w.heart_with_top_heart * counting.controls_hearts(view)
    heart += w.heart_on_queen * (view.trick & QUEEN_OF_SPADES != 0)
    score += heart * (bit & HEARTS != 0)
    take = w.take + w.take_from_shooter * taking + w.take_with_best * best
    return score + take * counting.chance_to_take(view, suit, card)
