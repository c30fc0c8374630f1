"""The colours and the order of cards that pictures and notebooks share."""

from collections.abc import Iterable

from hearts_env.game.cards import Card

PAPER, SHADED_PAPER, EDGE, GOLD = "#fdfcf7", "#b4bfb7", "#4a544e", "#ffd257"
BLACK, RED = "#1b1d22", "#c81e2b"
SUIT_COLOURS = (BLACK, RED, RED, BLACK)
SUIT_ORDER = (0, 1, 3, 2)  # colours alternate


def in_fan_order(cards: Iterable[Card]) -> list[Card]:
    return sorted(cards, key=lambda card: (SUIT_ORDER[card.suit], card.rank))
