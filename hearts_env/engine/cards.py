"""Cards and bitboards. A card is `13 * suit + rank`; a set of cards is an int64 with those bits."""

from hearts_env.compiler.decorators import helper
from hearts_env.compiler.intrinsics import highest, lowest, popcount, select

SEATS, SUITS, RANKS, CARDS = 4, 4, 13, 52
HAND_SIZE, PASS_SIZE = 13, 3
ANY_CARD = 63  # a mask, which widens a stored card and shows the compiler that it is not negative

CLUB, DIAMOND, HEART, SPADE = range(SUITS)
TWO, THREE, FOUR, FIVE, SIX, SEVEN, EIGHT, NINE, TEN, JACK, QUEEN, KING, ACE = range(RANKS)

DECK = (1 << CARDS) - 1
CLUBS, DIAMONDS, HEARTS, SPADES = (((1 << RANKS) - 1) << RANKS * suit for suit in range(SUITS))
TWO_OF_CLUBS = 1 << RANKS * CLUB + TWO
JACK_CARD, QUEEN_CARD = RANKS * DIAMOND + JACK, RANKS * SPADE + QUEEN  # J♦ and Q♠ as numbers
JACK_OF_DIAMONDS, QUEEN_OF_SPADES = 1 << JACK_CARD, 1 << QUEEN_CARD
PENALTY_CARDS = HEARTS | QUEEN_OF_SPADES
TWOS = sum(1 << RANKS * suit for suit in range(SUITS))
ACES = TWOS << ACE
_GATHER_ACES = sum(1 << ACE * suit for suit in range(SUITS))  # into the deck's top four bits


@helper
def suit_of(card: int) -> int:
    return card * 20 >> 8  # the same as card // 13 for every card, and cheaper


@helper
def rank_of(card: int) -> int:
    return card - RANKS * suit_of(card)


@helper
def suit_cards(suit: int) -> int:
    return CLUBS << RANKS * suit


@helper
def suit_mates(card: int) -> int:
    """The thirteen cards of this card's suit."""
    return suit_cards(suit_of(card))


@helper
def suits_among(cards: int) -> int:
    """Four bits, one for each suit of which there is a card."""
    lower = DECK ^ ACES
    carried = ((cards & lower) + lower | cards) & ACES
    return carried * _GATHER_ACES >> CARDS - SUITS & (1 << SUITS) - 1


@helper
def below(card: int) -> int:
    """The cards of its suit that this card beats."""
    return suit_mates(card) & (1 << card) - 1


@helper
def above(card: int) -> int:
    """The cards of its suit that beat this card."""
    return suit_mates(card) & -(2 << card)


@helper
def without_lowest(cards: int) -> int:
    return cards & cards - 1


@helper
def top_card(cards: int) -> int:
    """The highest card alone, as a bitboard; empty if there is none."""
    return cards & 1 << highest(cards | 1)


@helper
def nth_card(cards: int, n: int) -> int:
    """For `n` below 16. Cards are dropped 8, 4, 2 and 1 at a time, with no branch to mispredict."""
    for halvings in range(4):
        batch, fewer = 8 >> halvings, cards
        for _ in range(batch):
            fewer = without_lowest(fewer)
        cards = select(n & batch != 0, fewer, cards)
    return lowest(cards)


@helper
def is_single(cards: int) -> bool:
    return popcount(cards) == 1


@helper
def seat_after(seat: int, steps: int) -> int:
    """The seat `steps` places clockwise; negative steps go the other way."""
    return seat + steps & SEATS - 1
