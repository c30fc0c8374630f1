"""The columns of the `cards` encoders. Their modules define the terms that are used here."""

from typing import NamedTuple

from hearts_env.encoders.layout import Part, size_of, slices_of
from hearts_env.engine.cards import HAND_SIZE, SEATS, SUITS

OTHERS = SEATS - 1
LOW_CARDS, HIGH_CARDS = 5, 4  # how many of a suit's lowest and highest cards are described
NUMBER_SCALE = 64  # a power of two, so that a card's number survives half precision

TABLE_PARTS = (
    Part(
        "passing",
        3,
        "Three flags: the viewer is passing, it has picked one card, and it has picked two.",
    ),
    Part(
        "stage",
        3,
        "Three flags: hearts are broken, the viewer holds 13 cards after the pass, and it holds "
        "at most 3.",
    ),
    Part(
        "queen",
        5,
        "Five flags: the viewer holds Q♠, Q♠ is unseen, it is in this trick, the viewer passed "
        "it, and it is taking this trick.",
    ),
    Part("jack", 3, "Three flags: the viewer holds J♦, J♦ is unseen, and it is in this trick."),
    Part("penalties", 2, "Two flags: no seat has taken a heart or Q♠, and just one seat has."),
    Part(
        "trick",
        3,
        "Three flags: the trick has a heart, the viewer cannot follow suit, and another seat that "
        "may be shooting is taking the trick.",
    ),
    Part("held", 1, "This is 2 × cards held / 13 − 1."),
    Part("trick_hearts", 1, "This is the number of hearts in the trick / 2."),
    Part(
        "seats",
        (SEATS, 8),
        "Each seat has four flags: it gets the viewer's pass (the viewer does in a hold hand), "
        "its number is that of the cards in the trick, it is taking the trick, and it may be "
        "shooting. Then come its points / 13, the same only if it may be shooting, a flag that it "
        "has taken a trick, and its match total / the target.",
    ),
    Part("queen_odds", OTHERS, "Each other seat has its chance of holding Q♠."),
    Part(
        "standing",
        (SEATS, 2),
        "Each seat has its chance, which is 2 × (its chance of winning the match − 1/4), and its "
        "peril, which rises from 0 to 1 over the last 26% of the target.",
    ),
    Part(
        "lead",
        3,
        "These are the viewer's lead over the best other seat / 26% of the target (from −1 to 1), "
        "the greatest peril, and the product of those two.",
    ),
    Part(
        "receiver",
        2,
        "During the pass, these are the receiver's chance, and its peril × the viewer's lead.",
    ),
    Part(
        "taker",
        3,
        "If another seat is taking the trick, these are its chance, its peril, and its peril × "
        "the viewer's lead.",
    ),
)

OTHER_PARTS = (
    Part(
        "holding",
        3,
        "The first flags that the seat has shown a void. Then come its chance of a void, and its "
        "expected length / 3.",
    ),
    Part(
        "played",
        4,
        "If it has played in this suit, these are its cards played / 2, few(unseen above the "
        "highest of them), few(unseen below the lowest), and few(unseen above the lowest).",
    ),
)

SUIT_PARTS = (
    Part("kind", 4, "Four flags: the suit is clubs, it is hearts, it is spades, and it was led."),
    Part(
        "short",
        5,
        "Five flags: the viewer holds 0, 1, 2 or 3 of the suit, and none of it is unseen.",
    ),
    Part("passing", 1, "The viewer is passing."),
    Part("queen", 2, "Two flags, in spades only: the viewer holds Q♠, and Q♠ is unseen."),
    Part(
        "lengths",
        4,
        "These are the suit's cards held / 4, its cards unseen / 6, few(unseen), and 2 × all "
        "cards held / 13 − 1.",
    ),
    Part("exchanged", 2, "These are the suit's cards received / 2, and those passed / 2."),
    Part(
        "guards",
        3,
        "In spades only, these are the cards held above Q♠, those unseen above it, and few(held "
        "below it).",
    ),
    Part(
        "lowest",
        (LOW_CARDS, 2),
        "Each of the five lowest cards held has few(unseen below it), and their share of the "
        "suit's unseen cards. Places without a card are 0.",
    ),
    Part(
        "highest",
        (HIGH_CARDS, 2),
        "Each of the four highest cards held has 1 − few(unseen above it), and 1 − their share. "
        "Places without a card are 0.",
    ),
    Part(
        "sure",
        2,
        "These are the cards held above every unseen card / 2, and those below every one / 2.",
    ),
    Part(
        "placed",
        2,
        "These are the cards that the viewer passed and that are still unplayed, and 1 − "
        "few(unplayed cards above the best of them).",
    ),
    Part("others", OTHERS, "Left, across and right each have a block for this suit.", OTHER_PARTS),
)

CARD_PARTS = (
    Part("kind", 6, "Six flags: the card is a heart, a spade, Q♠, K♠ or A♠, J♦, and 2♣."),
    Part(
        "move",
        5,
        "Five flags: it would be passed, be led, beat the best card, duck under it, or be a "
        "discard.",
    ),
    Part(
        "choice",
        3,
        "Three flags: it wins as the last card, it is the highest that ducks, and it beats the "
        "best card while none held can duck.",
    ),
    Part(
        "ends",
        5,
        "Five flags: no unseen card is below it, none is above it, it is the lowest held, it is "
        "the highest held, and it is the only one held.",
    ),
    Part(
        "queen",
        3,
        "Three flags, for a spade: the viewer holds Q♠, the card is above an unseen Q♠, and it is "
        "below one.",
    ),
    Part(
        "rank",
        4,
        "These are its rank / 6 − 1, the share of the suit's unseen cards that are below it, "
        "their number / 5, and the number above it / 5.",
    ),
    Part(
        "counts",
        4,
        "These are few(unseen below it), few(unseen above), few(held below) and few(held above).",
    ),
    Part(
        "exposure",
        2,
        "These are few(unseen below − 2 × held below) and few(unseen above − held above).",
    ),
    Part("placed", 2, "These count the passed, unplayed cards below it, and those above it."),
    Part(
        "gaps",
        2,
        "These are few(unseen cards between it and the next held card below), and the same above.",
    ),
    Part(
        "odds",
        5,
        "If it would lead or head the trick, these are the chances that every later seat can duck "
        "or discard, that none can beat it, and that one discards. Then come the first × the "
        "third, and the chance that Q♠ falls on it.",
    ),
    Part(
        "cost",
        5,
        "With p the first of `odds`, these are 2p × the last of `odds`, few(hearts in the trick), "
        "p × those hearts / 2, p if the trick holds Q♠, and p if it holds J♦. The card itself "
        "counts as in the trick.",
    ),
)

# What `cards-v1` adds at the end of each block. Its J♦ columns are 0 unless that card scores.
NEW_TABLE_PARTS = (
    Part(
        "rules",
        5,
        "Five flags: J♦ scores, a moon needs J♦, Q♠ breaks hearts, a moon subtracts, and moons "
        "are off.",
    ),
    Part(
        "can_shoot",
        SEATS,
        "The seat can still shoot: moons count, and no other seat has taken a card that one needs.",
    ),
    Part("jack_taken", SEATS, "The seat has taken J♦."),
    Part(
        "jack_place", 3, "Three flags: the viewer holds J♦, J♦ is unseen, and it is in this trick."
    ),
    Part("jack_odds", OTHERS, "Each other seat has its chance of holding J♦."),
    Part(
        "top_spades",
        OTHERS,
        "Until Q♠ is taken, each other seat has its chance of holding K♠ or A♠.",
    ),
)
NEW_SUIT_PARTS = (
    Part(
        "jack",
        6,
        "In diamonds, until J♦ is taken, two flags say that it is held and that it is unseen. "
        "Then come the cards held above it / 2, those unseen above it / 2, few(held below it), "
        "and a flag that diamonds were led.",
    ),
    Part(
        "heights",
        (OTHERS, 4),
        "Each other seat has its chances of holding the highest unseen card, the lowest, one "
        "above all that the viewer holds, and some but none below the viewer's lowest.",
    ),
)
NEW_CARD_PARTS = (
    Part(
        "jack",
        3,
        "Three flags, until J♦ is taken: the card is J♦, a higher diamond, or a lower diamond.",
    ),
    Part(
        "prize",
        2,
        "These are its chances of winning a J♦ that is in the trick, and one that is yet to fall.",
    ),
    Part(
        "forced",
        OTHERS,
        "If it would head the trick, each later seat has its chance of having to beat it.",
    ),
    Part(
        "stopped",
        1,
        "If it would head the trick, this is the chance that a later seat that may be shooting "
        "can beat it.",
    ),
)


class Layout(NamedTuple):
    """One version's columns, with the sizes and starts that the network reads them by."""

    parts: tuple[Part, ...]
    table: int
    suit: int
    card: int
    slices: dict[str, slice]


def _layout(table: tuple[Part, ...], suit: tuple[Part, ...], card: tuple[Part, ...]) -> Layout:
    parts = (
        Part("table", 1, "This block describes the hand as a whole, and the match.", table),
        Part("suits", SUITS, "Clubs, diamonds, hearts and spades each have a block.", suit),
        Part(
            "cards",
            HAND_SIZE,
            "Each legal card has a block, in ascending order. The slots left over are 0.",
            card,
        ),
        Part(
            "legal",
            HAND_SIZE,
            f"Each slot has its card's (number + 1) / {NUMBER_SCALE}, or 0 if it is empty.",
        ),
    )
    return Layout(parts, size_of(table), size_of(suit), size_of(card), slices_of(parts))


LAYOUTS = {
    "cards-v0": _layout(TABLE_PARTS, SUIT_PARTS, CARD_PARTS),
    "cards-v1": _layout(
        TABLE_PARTS + NEW_TABLE_PARTS, SUIT_PARTS + NEW_SUIT_PARTS, CARD_PARTS + NEW_CARD_PARTS
    ),
}
