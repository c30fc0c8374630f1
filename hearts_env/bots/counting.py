"""Counting cards: who may hold what, and so what may happen to this trick."""

from hearts_env.bots.odds import FEW, NONE_BEHIND, OUTLASTS, PER_CARD, TAKES, VOID
from hearts_env.bots.reading import bonus_jack, overtakes, queen_is_out
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import highest, popcount, scratch
from hearts_env.compiler.memory import Float, Int64, dtype_of
from hearts_env.engine import cards as deck
from hearts_env.engine.cards import SEATS, SUITS
from hearts_env.engine.rules import trick_size
from hearts_env.engine.sampling import Three
from hearts_env.engine.scoring import moon_cards
from hearts_env.engine.state import SeatView
from hearts_env.engine.views import unseen_cards


class Suit:
    """What a seat has counted of one suit. The seats `behind` have yet to play to the trick."""

    own: Int64
    rivals: Int64  # its unseen cards
    holders: Int64  # how many other seats may hold one
    behind: Int64  # how many of those are behind
    discards: Float  # the expected number of seats behind that are void
    queen_behind: Float  # the chance that Q♠ is with a seat behind
    queen_discarded: Float  # the chance that this seat is also void, and so can discard Q♠
    losers: Float  # counted only by a thorough bot


scratch_suit = scratch(dtype_of(Suit))


@helper
def _seats_with(holdings: Three, cards: int) -> int:
    return (holdings[0] & cards != 0) + (holdings[1] & cards != 0) + (holdings[2] & cards != 0)


@helper
def losers(own: int, rivals: int) -> float:
    """The tricks that a suit can be expected to lose when it is led from the top."""
    lost, spent = 0.0, 0
    for rounds in range(min(popcount(own), popcount(rivals))):
        card = highest(own)
        own ^= 1 << card
        beaten = popcount(rivals >> card) > spent
        lost += beaten * OUTLASTS[popcount(rivals), rounds]
        spent += beaten
    return lost


@helper
def count_suit(view: SeatView, holdings: Three, which: int, thorough: float, suit: Suit) -> None:
    cards = deck.suit_cards(which)
    suit.own, suit.rivals = view.hand & cards, unseen_cards(view) & cards
    suit.losers = losers(suit.own, suit.rivals) if thorough else 0.0
    suit.holders = _seats_with(holdings, cards)
    queen_share = PER_CARD[_seats_with(holdings, deck.QUEEN_OF_SPADES)]
    behind = 0
    discards = queen_behind = queen_discarded = 0.0
    for place in range(len(holdings) - trick_size(view)):
        possible = holdings[place]
        unknown = possible & cards & view.passed == 0  # with a card that we passed, it is not void
        void = unknown * VOID[suit.holders, popcount(possible & cards)]
        queen = queen_share * (possible & deck.QUEEN_OF_SPADES != 0)
        behind += possible & cards != 0
        discards += void
        queen_behind += queen
        queen_discarded += queen * void
    allowed = view.play_count >= SEATS or not view.no_pts_on_first_trick
    suit.behind, suit.queen_behind = behind, queen_behind
    suit.discards, suit.queen_discarded = discards * allowed, queen_discarded * allowed


@helper
def standing(suit: Suit, card: int) -> float:
    """The share of its suit's unseen cards that a card beats; 0 if there are none."""
    return popcount(suit.rivals & (1 << card) - 1) * PER_CARD[popcount(suit.rivals)]


@helper
def gap_above(suit: Suit, card: int) -> float:
    """From 0 to 1, the unseen cards between this card and the next higher one in the hand."""
    higher = suit.own & -(2 << card)
    return FEW[popcount((suit.rivals & (higher & -higher) - 1) >> card)]


@helper
def gap_below(suit: Suit, card: int) -> float:
    """The same down to the next lower one."""
    under = (1 << card) - 1
    return FEW[popcount((suit.rivals & under) >> highest(suit.own & under | 1))]


@helper
def is_suits_best(suit: Suit, card: int) -> bool:
    """Whether the hand has no card that beats more of the unseen ones."""
    return (suit.rivals & deck.top_card(suit.own) - 1) >> card == 0


@helper
def controls_hearts(view: SeatView) -> bool:
    return view.hand & deck.HEARTS > unseen_cards(view) & deck.HEARTS


@helper
def top_cards(view: SeatView) -> int:
    """The cards in the hand that no unseen card can beat."""
    tops = 0
    for which in range(SUITS):
        cards = deck.suit_cards(which)
        tops |= cards & -(1 << highest(unseen_cards(view) & cards) + 1)
    return view.hand & tops


@helper
def chance_to_take(view: SeatView, suit: Suit, card: int) -> float:
    """The chance that a card takes the trick if the others duck whenever they can."""
    if not overtakes(view, card):
        return 0.0
    lower, higher = popcount(suit.rivals & (1 << card) - 1), popcount(suit.rivals >> card)
    return TAKES[suit.holders, suit.behind, lower, higher]


@helper
def chance_to_hold(view: SeatView, suit: Suit, card: int) -> float:
    """The chance that a card takes the trick even if the others try to win it."""
    if not overtakes(view, card):
        return 0.0
    return NONE_BEHIND[suit.holders, suit.behind, popcount(suit.rivals >> card)]


@helper
def chance_of_queen(view: SeatView, suit: Suit, card: int) -> float:
    """The chance that another seat adds Q♠ to the trick while this card is taking it."""
    if not queen_is_out(view):
        return 0.0
    if suit.rivals & deck.QUEEN_OF_SPADES:
        return suit.queen_behind if 1 << card > deck.QUEEN_OF_SPADES else 0.0
    return suit.queen_discarded


@helper
def hearts_to_come(view: SeatView, suit: Suit) -> float:
    """The hearts that the seats behind can be expected to add to the trick."""
    if suit.own & deck.HEARTS:
        return min(suit.behind, popcount(suit.rivals))
    return suit.discards if unseen_cards(view) & deck.HEARTS else 0.0


@helper
def distinct_cards(view: SeatView) -> int:
    """The legal cards. Of cards that play alike, since all between have gone, only the lowest."""
    plain = view.legal & ~(moon_cards(view) & ~deck.HEARTS | bonus_jack(view))
    gaps = view.gone & ~view.trick & ~deck.TWOS
    # The sum carries each card's bit up through the gap above it, onto the next card still in play.
    return view.legal & ~((plain << 1) + gaps & plain & ~deck.TWOS)


@helper
def exit_cards(view: SeatView) -> int:
    """The cards that, if led, all but force another seat to take the trick."""
    exits = 0
    for which in range(SUITS):
        rivals = unseen_cards(view) & deck.suit_cards(which)
        if popcount(rivals) >= SEATS:  # one lower card does not let three seats duck
            rivals = deck.without_lowest(rivals)
        if rivals:
            exits |= view.hand & deck.suit_cards(which) & (rivals & -rivals) - 1
    return exits & ~deck.QUEEN_OF_SPADES


@large_helper
def _each_may_have_a_clean_card(holdings: Three, held: int) -> bool:
    """Whether some deal gives every other seat a card without points, by Hall's theorem."""
    asks = ((0, 0), (~deck.PENALTY_CARDS, 1), (deck.DECK, held))
    for left, from_left in asks:
        for across, from_across in asks:
            for right, from_right in asks:
                cards = holdings[0] & left | holdings[1] & across | holdings[2] & right
                if popcount(cards) < from_left + from_across + from_right:
                    return False
    return True


@helper
def costly_leads(view: SeatView, holdings: Three) -> int:
    """The cards that, if led, are sure to take the trick with a heart or Q♠ in it."""
    winners = top_cards(view) & ~(deck.DIAMONDS * view.jd_bonus)
    hand_size = popcount(view.hand)
    if winners & ~deck.PENALTY_CARDS and not _each_may_have_a_clean_card(holdings, hand_size):
        return winners
    queen_falls = unseen_cards(view) & deck.SPADES == deck.QUEEN_OF_SPADES
    return winners & (deck.PENALTY_CARDS | deck.SPADES * queen_falls)
