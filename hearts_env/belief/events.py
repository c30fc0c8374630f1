"""The inputs of the belief's network: what the other seats did, and what they held as they did it.

An event is one seat's play, or a card that it passed to the viewer. Two more stand for its hand as
play began and as it is now. Each input is a row of the network's table. The setting's rows follow
from the view, and the hand's rows from a guess at the hidden cards.
"""

import itertools
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief import clues
from hearts_env.belief.clues import DISCARD, MOONS, OTHERS, ROLES, STAGES, STAKES
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount, select
from hearts_env.compiler.memory import Int64, dtype_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import CARDS, HAND_SIZE, PASS_SIZE, RANKS, SEATS, SUITS, seat_after
from hearts_env.engine.state import SeatView
from hearts_env.engine.views import unseen_cards

KINDS = clues.KINDS + 3
PASS, START, NOW = range(clues.KINDS, KINDS)
MOVES = KINDS * SUITS  # a kind of event, with the suit of its card

# Counts are told apart only so far. GRADES stands for 0, 1, 2, 3 or 4, and 5 or more cards.
FEW, SOME, LENGTHS, GRADES, GUARDS = 3, 4, 7, 5, 6
_GRADE = np.array([0, 1, 2, 3, 3] + [4] * (RANKS - 4))
THREATS = FEW * 2 * 2  # voids still to play; a shooter heads the trick; a heart has gone

# The table's sections. The setting's come twice: as biases, and from GAINS on as output weights.
_SETTING = (
    KINDS * CARDS,
    MOVES * STAGES * MOONS,
    MOVES * STAKES * SEATS,
    MOVES * GRADES * GRADES,
    KINDS * ROLES * HAND_SIZE,
    MOVES * THREATS,
)
BY_CARD, BY_STAGE, BY_STAKE, BY_HEIGHT, BY_TRICK, BY_THREAT, GAINS = itertools.accumulate(
    _SETTING, initial=0
)
_HAND = (
    CARDS,
    SUITS * LENGTHS * GRADES * GRADES,
    FEW * FEW * GUARDS,
    MOVES * SOME * SOME,
    KINDS * (GRADES + 1) ** 2,
    MOVES * FEW * FEW,
)
HELD, SUIT, SPADES, NEIGHBOURS, GAPS, DUCKS, ROWS = itertools.accumulate(_HAND, initial=2 * GAINS)
SETTING_ROWS = len(_SETTING)

MOST_EVENTS = OTHERS * (HAND_SIZE + 2) + PASS_SIZE


class Event:
    other: Int64  # 0 for left, 1 for across and 2 for right
    kind: Int64
    card: Int64  # 0 if there is none, as with `top`
    top: Int64  # the card that headed the trick
    out: Int64  # the cards that had not been played
    shown: Int64  # those that the seat held then, and has since parted with
    to_come: Int64  # those that it had yet to receive, as far as the viewer knows
    rows: Annotated[NDArray, "i8", SETTING_ROWS]


EVENT = dtype_of(Event)


class EventList:
    length: Int64
    events: Annotated[NDArray, EVENT, MOST_EVENTS]


EVENT_LIST = dtype_of(EventList)


@large_helper
def read_events(view: SeatView, history: EventList) -> None:
    """For a view after the pass."""
    history.length, penalised = 0, 0
    for seat in range(SEATS):
        penalised |= (view.taken[seat] & deck.PENALTY_CARDS != 0) << seat
    play = min(view.play_count, CARDS - 1)
    for step in range(1, SEATS):
        seat, passed = seat_after(view.seat, step), clues.passed_to_viewer(view, step)
        kept = view.played[seat] & ~view.passed
        _add(view, history, (step, START, 0, 0), (deck.DECK, kept, view.passed), (0, 0, 0, 0))
        cards, points = passed, 2 * popcount(passed & deck.HEARTS) + (passed >> deck.QUEEN_CARD & 1)
        while cards:
            card, cards = lowest(cards), deck.without_lowest(cards)
            setting = 0, 0, popcount(passed & deck.suit_mates(card)), points
            known = deck.DECK, kept | passed, view.passed
            _add(view, history, (step, PASS, card, 0), known, setting)
        stage, stake = clues.stage_of(play, penalised, seat), clues.stake_of(view.gone, view.hand)
        _add(view, history, (step, NOW, 0, 0), (unseen_cards(view), 0, 0), (play, stage, stake, 0))
    _read_plays(view, history)


@helper
def _read_plays(view: SeatView, history: EventList) -> None:
    gone = trick = top = winner = penalised = 0
    voids = 0  # a bit for each suit and seat
    for play in range(view.play_count):
        card = view.play_cards[play] & deck.ANY_CARD
        seat, place = view.play_seats[play], play % SEATS
        if place == 0:  # the leader took the last trick
            penalised |= (trick & deck.PENALTY_CARDS != 0) << seat
            trick, top = 0, card
        kind, led = clues.kind_of(card, top, place), SEATS * deck.suit_of(top)
        if seat != view.seat:
            waiting = 0
            for step in range(1, SEATS - place):
                waiting += voids >> led + seat_after(seat, step) & 1
            shooter_heads = place > 0 and penalised == 1 << winner
            threat = 4 * min(waiting, FEW - 1) + 2 * shooter_heads + (gone & deck.HEARTS != 0)
            stage, stake = clues.stage_of(play, penalised, seat), clues.stake_of(gone, trick)
            move = seat_after(seat, -view.seat), kind, card, top
            cards = deck.DECK ^ gone, view.played[seat] & ~gone, 0
            _add(view, history, move, cards, (play, stage, SEATS * stake + place, threat))
        if place == 0 or deck.above(top) >> card & 1:
            top, winner = card, seat
        voids |= (kind == DISCARD) << led + seat
        gone, trick = gone | 1 << card, trick | 1 << card


@large_helper
def _add(view: SeatView, history: EventList, what: Any, cards: Any, setting: Any) -> None:
    step, kind, card, top = what
    event = history.events[history.length]
    event.other, event.kind, event.card, event.top = step - 1, kind, card, top
    event.out, event.shown, event.to_come = cards
    play, stage, stake, threat = setting
    move, role = SUITS * kind + deck.suit_of(card), ROLES * kind + clues.role_of(view, step)
    height = GRADES * _grade(event.out & deck.below(card)) + _grade(event.out & deck.above(card))
    event.rows[0] = BY_CARD + CARDS * kind + card
    event.rows[1] = BY_STAGE + STAGES * MOONS * move + stage
    event.rows[2] = BY_STAKE + STAKES * SEATS * move + stake
    event.rows[3] = BY_HEIGHT + GRADES * GRADES * move + height
    event.rows[4] = BY_TRICK + HAND_SIZE * role + play // SEATS
    event.rows[5] = BY_THREAT + THREATS * move + threat
    history.length += 1


@helper
def hand_rows(event: Event, held: int) -> tuple[int, ...]:
    """How the seat's hand stood at the event, if it holds `held` now. Each card has a row too."""
    hand, card = held & ~event.to_come | event.shown, event.card
    rest, move = event.out & ~hand, SUITS * event.kind + deck.suit_of(card)
    lower, higher = hand & deck.below(card), hand & deck.above(card)
    gap_down = select(lower != 0, _grade((rest & deck.below(card)) >> highest(lower) + 1), GRADES)
    gap_up = select(higher != 0, _grade(rest & deck.above(card) & (higher & -higher) - 1), GRADES)
    queen = FEW * (2 * (hand >> deck.QUEEN_CARD & 1) + (rest >> deck.QUEEN_CARD & 1))
    queen += popcount(hand & deck.above(deck.QUEEN_CARD))
    ducks = _up_to(FEW, hand & deck.below(event.top))
    beats = _up_to(FEW, hand & deck.above(event.top))
    return (
        _suit_row(hand, rest, deck.CLUB),
        _suit_row(hand, rest, deck.DIAMOND),
        _suit_row(hand, rest, deck.HEART),
        _suit_row(hand, rest, deck.SPADE),
        SPADES + GUARDS * queen + _up_to(GUARDS, hand & deck.below(deck.QUEEN_CARD)),
        NEIGHBOURS + SOME * (SOME * move + _up_to(SOME, lower)) + _up_to(SOME, higher),
        GAPS + (GRADES + 1) * ((GRADES + 1) * event.kind + gap_down) + gap_up,
        DUCKS + FEW * (FEW * move + ducks) + beats,
    )


@helper
def _suit_row(hand: int, rest: int, suit: int) -> int:
    """Its length, and how many others' cards lie under its lowest and over its highest."""
    mine, theirs = hand & deck.suit_cards(suit), rest & deck.suit_cards(suit)
    under, over = _grade(theirs & (mine & -mine) - 1), _grade(theirs >> highest(mine) + 1)
    return SUIT + GRADES * (GRADES * (LENGTHS * suit + _up_to(LENGTHS, mine)) + under) + over


@helper
def _grade(cards: int) -> int:
    return _GRADE[popcount(cards)]


@helper
def _up_to(counts: int, cards: int) -> int:
    return min(popcount(cards), counts - 1)
