"""`advanced` has `intermediate`'s habits, and adds what counting cards can tell.

Its versions differ only in their weights. `care.thorough` is zero in v0, which skips the
considerations whose weights are zero there. The longest of those are not inlined,
since that would slow v0 all the same.
"""

import numpy as np

from hearts_env.bots import counting, reading, shooting
from hearts_env.bots.counting import Suit
from hearts_env.bots.defence import alarm_at, guarding_score, spot_shooter, stopping_score
from hearts_env.bots.intermediate import habit_score
from hearts_env.bots.match import match_score
from hearts_env.bots.odds import PER_CARD
from hearts_env.bots.passing import plan_pass
from hearts_env.bots.reading import HIGH_SPADES, LOW_SPADES
from hearts_env.bots.shape import shape_score
from hearts_env.bots.weights import NO_MOON, WEIGHTS, Weights, moon_stage
from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount
from hearts_env.compiler.linking import linked
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, HEARTS, QUEEN_OF_SPADES, RANKS, SPADES, SUITS
from hearts_env.engine.sampling import Three, possible_holdings
from hearts_env.engine.state import NOBODY, PASSING, VIEW, SeatView
from hearts_env.engine.views import unseen_cards

KERNEL_LABEL = "the advanced bot"


@linked(VIEW, WEIGHTS, np.float64)
def choose_as_advanced(view: SeatView, w: Weights, moon_bias: float) -> int:
    """`moon_bias` is added to the prospect of a moon, so that `search` can try either plan."""
    if view.phase == PASSING:
        if shooting.has_moon_strength(view, moon_bias):
            cards, prospect = shooting.plan_moon_pass(view, w.moon)
            if prospect + moon_bias > 0:
                return lowest(cards)
        return highest(plan_pass(view, w))
    run = shooting.sure_moon_leads(view) if w.care.thorough else 0
    if run:
        return lowest(run)
    for_moon = shooting.has_moon_strength(view, moon_bias) and _prospect(view, w) + moon_bias > 0
    shooter, holdings = spot_shooter(view), possible_holdings(view)
    candidates = (
        counting.distinct_cards(view) if for_moon else _contenders(view, holdings, shooter, w.care)
    )
    if deck.is_single(candidates):
        return lowest(candidates)
    alarm = min(max(alarm_at(view, shooter, w), 0.0), 1.0)
    exits, suit = counting.exit_cards(view), counting.scratch_suit()
    best_card, best_score = 0, -np.inf
    while candidates:
        which = deck.suit_of(lowest(candidates))
        cards = candidates & deck.suit_cards(which)
        candidates ^= cards
        counting.count_suit(view, holdings, which, w.care.thorough, suit)
        while cards:
            card, cards = lowest(cards), deck.without_lowest(cards)
            if for_moon:
                score = _moon_score(view, suit, card, exits, w)
            else:
                score = _points_score(view, suit, card, exits, w)
                if alarm:
                    score += alarm * _defence_score(view, suit, card, shooter, w)
            if score > best_score:
                best_card, best_score = card, score
    return best_card


@helper
def _prospect(view: SeatView, w: Weights) -> float:
    outlook = shooting.moon_outlook(view, w.outlook) if w.care.thorough else 0.0
    return shooting.moon_prospect(view, w.moon) + outlook


@helper
def _moon_score(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    score = shooting.shooting_score(view, suit, card, w.shoot)
    if w.care.thorough:
        timing = reading.for_move(view, w.lead_timing, w.follow_timing, w.discard_timing)
        shape = reading.for_move(view, w.lead_run, w.follow_run, w.discard_run)
        score += shooting.timing_score(view, suit, card, timing)
        score += shape_score(view, suit, card, exits, shape)
    return score


@helper
def _defence_score(view: SeatView, suit: Suit, card: int, shooter: int, w: Weights) -> float:
    score = stopping_score(view, suit, card, shooter, w.stop)
    if w.care.thorough:
        guard = reading.for_move(view, w.lead_guard, w.follow_guard, w.discard_guard)
        score += guarding_score(view, suit, card, shooter, guard)
    return score


@helper
def _points_score(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    score = _evading_score(view, suit, card, exits, w)
    if w.care.thorough:
        shape = reading.for_move(view, w.lead_shape, w.follow_shape, w.discard_shape)
        score += shape_score(view, suit, card, exits, shape)
    return score


@helper
def _contenders(view: SeatView, holdings: Three, shooter: int, w: Weights) -> int:
    """The cards to choose among. Only to stop a moon may a thorough bot lead into sure points."""
    if not w.thorough or (moon_stage(view) == NO_MOON and view.trick):
        return _without_low_ducks(view)
    cards = counting.distinct_cards(view)  # to keep a stopper, it may have to shed a lower card
    if view.trick or shooter != NOBODY:
        return cards
    return cards & ~counting.costly_leads(view, holdings) or cards


@helper
def _without_low_ducks(view: SeatView) -> int:
    """Of a suit's cards that cannot take the trick, only the highest is worth shedding."""
    cards = counting.distinct_cards(view)
    if not view.trick:
        return cards
    losers = cards & ~(deck.above(view.winning_card) | QUEEN_OF_SPADES | reading.bonus_jack(view))
    kept = cards ^ losers
    for which in range(SUITS):
        kept |= deck.top_card(losers & deck.suit_cards(which))
    return kept | deck.top_card(losers & HEARTS & ~kept)  # the top heart may be needed as a stopper


@helper
def _evading_score(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    score = habit_score(view, card, w)
    if view.is_match:
        score += match_score(view, card, w.match)
    if (view.trick | 1 << card) & reading.bonus_jack(view):
        score += w.jack.hold * counting.chance_to_hold(view, suit, card)
    if reading.is_discarding(view):
        return score + _relief(view, suit, card, exits, w.discard_relief)
    if view.trick:
        score += _relief(view, suit, card, exits, w.follow_relief)
        return score + _risk(view, suit, card, exits, w.follow_risk)
    score += _relief(view, suit, card, exits, w.lead_relief)
    return score + _risk(view, suit, card, exits, w.lead_risk) + _attack(view, suit, card, w.attack)


@helper
def _risk(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    """What this trick may cost, in points and in being left on lead."""
    takes, trick = counting.chance_to_take(view, suit, card), view.trick | 1 << card
    if not takes:
        return 0.0
    queen_loose = reading.queen_is_out(view) or view.hand & ~trick & QUEEN_OF_SPADES != 0
    stuck = PER_CARD[1 + popcount(exits & ~trick)] * (popcount(view.hand) > 1)
    hearts_left = popcount((unseen_cards(view) | view.hand) & HEARTS) / RANKS
    cost = w.take + w.late * view.play_count / CARDS
    to_come = counting.hearts_to_come(view, suit)
    cost += w.hearts * popcount(trick & HEARTS) + w.hearts_to_come * to_come
    cost += w.queen * (trick & QUEEN_OF_SPADES != 0)
    cost += w.queen_to_come * counting.chance_of_queen(view, suit, card)
    cost += stuck**2 * (w.stuck * hearts_left + w.stuck_with_queen * queen_loose)
    cost += w.lead_while_exposed * _spades_exposed(view)
    return takes * cost


@helper
def _relief(view: SeatView, suit: Suit, card: int, exits: int, w: Weights) -> float:
    """How much safer the hand is without this card."""
    bit, length = 1 << card, popcount(suit.own)
    if not suit.rivals:
        return w.dead_suit
    guards = popcount(suit.own & bit - 1)
    danger = counting.standing(suit, card)
    score = danger * (w.danger + w.unguarded * PER_CARD[1 + guards] + w.top * danger)
    score += w.weak_suit * counting.standing(suit, lowest(suit.own))
    score += w.heart_danger * danger * (bit & HEARTS != 0)
    score += w.danger_of_queen * danger * (reading.queen_is_out(view) and bit & LOW_SPADES == 0)
    score += w.few_rivals * PER_CARD[popcount(suit.rivals)]
    if guards == 0 and length > 1:
        score += w.last_guard * (counting.standing(suit, lowest(suit.own ^ bit)) - danger)
    if exits & bit:
        score += w.last_exit * PER_CARD[popcount(exits)]
    if not bit & SPADES:
        score += (w.void + w.void_for_spades * _spades_exposed(view)) * PER_CARD[length] ** 2
    elif not view.gone & QUEEN_OF_SPADES:
        score += (w.exposed_guard if bit & LOW_SPADES else w.exposed_spade) * _spades_exposed(view)
    return score


@helper
def _attack(view: SeatView, suit: Suit, card: int, w: Weights) -> float:
    """What a lead that loses may do to the seat that takes it."""
    loses = 1 - counting.chance_to_take(view, suit, card)
    score = w.draw_hearts * counting.hearts_to_come(view, suit)
    score += w.draw_queen * suit.queen_discarded
    if suit.rivals & QUEEN_OF_SPADES:
        score += w.squeeze_queen * PER_CARD[popcount(suit.rivals)]
        score += w.spades_to_spare * popcount(suit.own & LOW_SPADES) / SUITS
        score += w.passed_queen * (view.passed & QUEEN_OF_SPADES != 0)
    return loses * score


@helper
def _spades_exposed(view: SeatView) -> float:
    """From 0 to 1, how soon spade leads would force out a card that takes Q♠."""
    if view.gone & QUEEN_OF_SPADES or not view.hand & (QUEEN_OF_SPADES | HIGH_SPADES):
        return 0.0
    cover = view.hand & (SPADES ^ QUEEN_OF_SPADES if view.hand & QUEEN_OF_SPADES else LOW_SPADES)
    return PER_CARD[max(popcount(cover), 1)]
