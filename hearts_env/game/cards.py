"""Cards and deals as people write them."""

import functools
import operator
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, Self, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, IllegalAction
from hearts_env.engine.cards import CARDS, DECK, HAND_SIZE, RANKS, SEATS, SUITS

SEAT_NAMES = ("North", "East", "South", "West")
SUIT_NAMES = ("clubs", "diamonds", "hearts", "spades")
SUIT_LETTERS, SUIT_SYMBOLS, RANK_LETTERS, SEAT_LETTERS = "CDHS", "♣♦♥♠", "23456789TJQKA", "NESW"
LONGEST_CARD_LIST = 10_000  # characters

# Filled and hollow symbols, and the selectors that phones add to draw them as emoji.
_TO_LETTERS = str.maketrans(SUIT_SYMBOLS + "♧♢♡♤", SUIT_LETTERS * 2, "\ufe0e\ufe0f")
_DASHES = str.maketrans("–—−", "---")
_WORD = re.compile(r"""[^\s,;:|()\[\]"']+""")  # so that a printed list can be pasted back
_RANKS = re.compile(f"[{RANK_LETTERS}]+|-+")
_SUIT_AND_RANKS = re.compile(f"([{SUIT_LETTERS}])({_RANKS.pattern}|)")
_SEAT_LABEL = re.compile(rf"\b({'|'.join([*SEAT_NAMES, *SEAT_LETTERS])})\s*:", re.IGNORECASE)
_SPELLINGS = {
    spelling: RANKS * suit + rank
    for suit, suit_letter in enumerate(SUIT_LETTERS)
    for rank, rank_letter in enumerate(RANK_LETTERS)
    for spelling in (rank_letter + suit_letter, suit_letter + rank_letter)
}
_DEAL_TAG = re.compile(r'\[\s*Deal\s*"([^"]*)"\s*\]', re.IGNORECASE)


class Card(int):
    """A card, which is the integer `13 * suit + rank` and prints as its name.

    The suits run clubs, diamonds, hearts, spades, and the ranks from 2 to ace. The same integer is
    the action in every environment, both for a play and for each of the three picks of a pass.

    Args:
        card: A number from 0 to 51, or a name such as `"QS"`, `"qs"`, `"Q♠"`, `"SQ"` or `"10h"`.

    Raises:
        ValueError: It is not a card.

    Examples:
        >>> from hearts_env import Card
        >>> queen = Card("Q♠")
        >>> queen, int(queen), queen.suit, queen.rank
        (QS, 49, 3, 10)
    """

    __slots__ = ()

    def __new__(cls, card: SupportsIndex | str) -> Self:
        number = _read(card)
        if not 0 <= number < CARDS:
            raise BadValue(
                f"{card!r:.40} is not a card. Give a whole number from 0 to 51, "
                "or a rank and a suit such as 'QS' or '10h'."
            )
        return super().__new__(cls, number)

    @property
    def suit(self) -> int:
        """The suit, from 0 to 3: clubs, diamonds, hearts, spades."""
        return self // RANKS

    @property
    def rank(self) -> int:
        """The rank, from 0 for a two to 12 for an ace."""
        return self % RANKS

    def __repr__(self) -> str:
        return RANK_LETTERS[self.rank] + SUIT_LETTERS[self.suit]

    def __format__(self, spec: str) -> str:
        numeric = spec[-1:].isalpha() and not spec.endswith("s")
        return format(int(self) if numeric else repr(self), spec)


def _letters(text: str) -> str:
    return text.strip().translate(_TO_LETTERS).upper().replace("10", "T")


def _read(card: Any) -> int:
    """The number that `card` stands for, or -1."""
    if isinstance(card, str):
        return _SPELLINGS.get(_letters(card), -1)
    try:
        return -1 if isinstance(card, bool | np.bool_) else operator.index(card)
    except TypeError:
        return -1


ALL_CARDS = tuple(Card(number) for number in range(CARDS))


def action_card(action: Any) -> Card:
    try:
        return Card(action)
    except ValueError as error:
        raise IllegalAction(str(error)) from None


def action_array(actions: Any, n: int) -> NDArray[np.int64]:
    """`n` actions in a new array, as kernels take them. Their values are still to be checked."""
    if type(actions) is np.ndarray and actions.shape == (n,) and actions.dtype.kind == "i":
        return actions.astype(np.int64)  # the usual case, first
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError) as error:
        raise IllegalAction(f"The actions are not an array of cards: {error}") from error
    if array.shape != (n,):
        raise IllegalAction(f"Expected actions of shape ({n},), one a table, not {array.shape}.")
    if array.dtype.kind not in "iuUO" and n:
        raise IllegalAction(f"Actions must be integers from 0 to {CARDS - 1}, not {array.dtype}.")
    # NumPy gives the items of a list one type, which would make a card of False.
    listed = isinstance(actions, Sequence)
    if array.dtype.kind in "UO" or (listed and not {*map(type, actions)} <= {int, Card, np.int64}):
        return np.array([*map(action_card, actions if listed else array.tolist())], np.int64)
    return np.array(array, np.int64)


def cards_in(bitboard: SupportsIndex) -> tuple[Card, ...]:
    bits, cards = operator.index(bitboard), []
    while bits:
        cards.append(ALL_CARDS[(bits & -bits).bit_length() - 1])
        bits &= bits - 1
    return tuple(cards)


def spell(cards: Iterable[Card]) -> str:
    return " ".join(map(repr, cards))


def parse_cards(cards: Any, what: str) -> list[Card]:
    """Cards in their order, from a list or from text: `10h, QS`, `♠ A K 2 ♥ -` or a hand in PBN."""
    if isinstance(cards, str):
        _check_length(cards, what)
        cards = _card_names(cards)
    if not isinstance(cards, Collection) or isinstance(cards, Mapping | bytes):
        raise BadValue(f"{what} must be a list of cards or one string, not {cards!r:.40}.")
    if len(cards) > CARDS:
        raise BadValue(f"{what} has {len(cards):,} cards, and the deck has {CARDS}.")
    try:
        return [Card(card) for card in cards]
    except ValueError as error:
        pbn = "A hand in PBN is spades.hearts.diamonds.clubs, as in AK2.T98.7654.432."
        raise BadValue(f"In {what}, {error} {pbn}") from None


def parse_plays(plays: Any) -> tuple[list[Card], dict[int, int]]:
    """The cards, and the seats that labels such as `N: 2C 5C` give, by the place of their card."""
    if isinstance(plays, list | tuple) and all(isinstance(trick, str) for trick in plays):
        plays = " ".join(plays)
    if not isinstance(plays, str):
        return parse_cards(plays, "plays"), {}
    _check_length(plays, "plays")
    unlabelled, *parts = _SEAT_LABEL.split(plays)
    names, seats = _card_names(unlabelled), {}
    for label, text in zip(parts[::2], parts[1::2], strict=True):
        seats[len(names)] = parse_seat(label, "A label")
        if not (labelled := _card_names(text)):
            raise BadValue(f"In plays, no card follows '{label}:'.")
        names += labelled
    return parse_cards(names, "plays"), seats


def _check_length(text: str, what: str) -> None:
    if len(text) > LONGEST_CARD_LIST:
        raise BadValue(f"{what} is over {LONGEST_CARD_LIST:,} characters long.")


def _card_names(text: str) -> list[str]:
    """A suit holds the ranks that follow it. Any other word is left for `Card` to judge."""
    names: list[str] = []
    suit = ""
    awaits_ranks = False
    for word in _WORD.findall(text.translate(_DASHES)):
        if opening := _SUIT_AND_RANKS.fullmatch(_letters(word)):
            suit, ranks = opening.groups()
        elif suit and _RANKS.fullmatch(_letters(word)):
            ranks = _letters(word)
        else:
            # A suit with no ranks is a void only among other suits. Here it may be a slip.
            names += [suit] if awaits_ranks else _names_in_pbn(word)
            suit = ranks = ""
        awaits_ranks = bool(suit) and not ranks
        names += [rank + suit for rank in ranks.strip("-")]
    return names


def _names_in_pbn(word: str) -> list[str]:
    """The cards of a hand in PBN. Any other word is one name."""
    holdings = [holding or "-" for holding in _letters(word).split(".")]
    if len(holdings) != SUITS or not all(map(_RANKS.fullmatch, holdings)):
        return [word]
    by_suit = zip(SUIT_LETTERS[::-1], holdings, strict=True)
    return [rank + suit for suit, holding in by_suit for rank in holding.strip("-")]


def parse_seat(seat: Any, what: str) -> int:
    """A seat from its number, its letter or its name."""
    for number, name in enumerate(SEAT_NAMES):
        if str(seat).strip().title() in (str(number), name[0], name):
            return number
    raise BadValue(f"{what} must be N, E, S or W, or a number from 0 to 3, not {seat!r:.40}.")


def parse_deal(deal: str) -> list[int]:
    """Each seat's bitboard from PBN: the first seat, then hands clockwise, spades first.

    The text may be the bare deal, or hold it in a `[Deal "..."]` tag. One hand may be `-`.
    """
    text = deal if isinstance(deal, str) else ""
    if len(tags := _DEAL_TAG.findall(text)) > 1:
        raise BadValue(f"Give one deal, not {len(tags):,} Deal tags.")
    first, colon, rest = (tags[0] if tags else text).strip().upper().partition(":")
    if not colon or first not in tuple(SEAT_LETTERS):
        raise BadValue(
            f"A deal starts with N:, E:, S: or W:, as in 'N:AK2.T98.7654.432', not {deal!r:.40}."
        )
    if not rest.isascii():
        rest = rest.translate(_DASHES)
    if len(written := rest.split()) != SEATS:
        raise BadValue(f"A deal has 4 hands with spaces between them, not {len(written)}.")
    if written.count("-") > 1:
        raise BadValue("Only one hand may be '-', so that the other three determine it.")
    hands: dict[int, int] = {}
    seen = repeated = 0
    for place, text in enumerate(written, SEAT_LETTERS.index(first)):
        if text != "-":
            hand, twice = _parse_hand(text, SEAT_NAMES[place % SEATS])
            hands[place % SEATS] = hand
            repeated |= twice | seen & hand
            seen |= hand
    left_over = DECK & ~seen
    _check_whole_deck(hands, repeated, left_over if len(hands) == SEATS else 0)
    return [hands.get(seat, left_over) for seat in range(SEATS)]


def _parse_hand(text: str, owner: str) -> tuple[int, int]:
    """Bitboards of the hand's cards, and of those that it names twice."""
    if len(text) > 2 * CARDS or len(suits := text.split(".")) != SUITS:
        raise BadValue(f"{owner}'s hand {text!r:.40} is not spades.hearts.diamonds.clubs.")
    hand = twice = 0
    for ranks, repeated, stray in map(_parse_ranks, suits):
        if stray:
            raise BadValue(f"{owner}'s hand has {stray[0]!r}; the ranks are {RANK_LETTERS}.")
        hand, twice = hand << RANKS | ranks, twice << RANKS | repeated
    return hand, twice


@functools.lru_cache(maxsize=2**RANKS)  # every holding of one suit, for long files of records
def _parse_ranks(text: str) -> tuple[int, int, str]:
    """Bits for the ranks named and for those named twice, and the letters that are no rank."""
    ranks, repeated, stray = 0, 0, ""
    for letter in "" if text == "-" else text.replace("10", "T"):
        if letter in RANK_LETTERS:
            bit = 1 << RANK_LETTERS.index(letter)
            ranks, repeated = ranks | bit, repeated | ranks & bit
        else:
            stray += letter
    return ranks, repeated, stray


def _check_whole_deck(hands: Mapping[int, int], repeated: int, missing: int) -> None:
    if repeated or missing:
        faults = (("repeats", repeated), ("is missing", missing))
        words = [f"{verb} {spell(cards_in(cards))}" for verb, cards in faults if cards]
        raise BadValue(f"The deal {' and '.join(words)}.")
    for seat, hand in hands.items():
        if (size := hand.bit_count()) != HAND_SIZE:
            raise BadValue(f"The deal gives {SEAT_NAMES[seat]} {size} cards, not {HAND_SIZE}.")


def format_deal(hands: Iterable[Iterable[int]]) -> str:
    """PBN for the cards of North, East, South and West."""
    return "N:" + " ".join(_format_hand(sorted(hand, reverse=True)) for hand in hands)


def _format_hand(cards: Sequence[int]) -> str:
    return ".".join(ranks_in(cards, suit) for suit in reversed(range(SUITS)))


def ranks_in(cards: Iterable[int], suit: int) -> str:
    """The rank letters of the cards of one suit, in the order given."""
    return "".join(RANK_LETTERS[card % RANKS] for card in cards if card // RANKS == suit)
