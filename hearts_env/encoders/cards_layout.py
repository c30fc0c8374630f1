"""The columns of the `cards` encoder. `few(n)` is 1 - 0.6 ** n, and 0 for n below 0."""

from typing import NamedTuple

from hearts_env.encoders.layout import Part, size_of, slices_of
from hearts_env.engine.cards import HAND_SIZE, SEATS, SUITS

OTHERS = SEATS - 1
LOW_CARDS, HIGH_CARDS = 5, 4  # how many of a suit's lowest and highest cards are described
NUMBER_SCALE = 64  # a power of two, so that a card's number survives half precision

TABLE_PARTS = (
    Part("passing", 3, "flags: the seat is passing; it has picked one card; it has picked two"),
    Part("stage", 3, "flags: hearts are broken; 13 cards are held in play; at most 3 are held"),
    Part("queen", 5, "flags for Q♠: held, unseen, in this trick, passed away, taking this trick"),
    Part("jack", 3, "flags: the seat holds J♦; J♦ is unseen; J♦ is in this trick"),
    Part("penalties", 2, "flags: no seat has taken a heart or Q♠; just one has, so it may shoot"),
    Part("trick", 3, "flags: it has a heart; the viewer cannot follow; a rival shooter is winning"),
    Part("held", 1, "2 × cards held / 13 − 1"),
    Part("trick_hearts", 1, "hearts in the trick / 2"),
    Part(
        "seats",
        (SEATS, 8),
        "the seat gets the viewer's pass (the viewer itself in a hold hand); its number is that of "
        "the cards in the trick; it is taking the trick; it may be shooting; its points / 13; the "
        "same if it may be shooting; it has a trick; its match total / target",
    ),
    Part("queen_odds", OTHERS, "each other seat's chance of holding Q♠"),
    Part(
        "standing",
        (SEATS, 2),
        "2 × (the seat's chance of winning the match − 1/4); its peril, which rises from 0 to 1 "
        "over the last 26% of the target",
    ),
    Part("lead", 3, "the viewer's lead / 26% of the target; the greatest peril; their product"),
    Part("receiver", 2, "while passing, the receiver's chance, and its peril × the viewer's lead"),
    Part("taker", 3, "of another seat taking the trick: chance; peril; peril × the viewer's lead"),
)

OTHER_PARTS = (
    Part("holding", 3, "it has shown a void; its chance of one; its expected length / 3"),
    Part(
        "played",
        4,
        "cards played / 2; few(unseen above the highest of them); few(unseen below the lowest); "
        "few(unseen above the lowest)",
    ),
)

SUIT_PARTS = (
    Part("kind", 4, "flags: this suit is clubs; it is hearts; it is spades; it was led"),
    Part("short", 5, "flags: the viewer holds 0, 1, 2 or 3 of this suit; none of it is unseen"),
    Part("passing", 1, "whether the seat is passing"),
    Part("queen", 2, "flags, for spades only: the seat holds Q♠; Q♠ is unseen"),
    Part("lengths", 4, "held / 4; unseen / 6; few(unseen); 2 × cards in the hand / 13 − 1"),
    Part("exchanged", 2, "received / 2; passed / 2"),
    Part("guards", 3, "spades only: held above Q♠; unseen above Q♠; few(held below Q♠)"),
    Part("lowest", (LOW_CARDS, 2), "of the lowest held: few(unseen cards below); their share"),
    Part("highest", (HIGH_CARDS, 2), "of the highest held: 1 − few(unseen above); 1 − their share"),
    Part("sure", 2, "held above every unseen card / 2; held below every unseen card / 2"),
    Part("placed", 2, "passed and not yet played; 1 − few(unplayed cards above the best of them)"),
    Part("others", OTHERS, "left, across and right in this suit", OTHER_PARTS),
)

CARD_PARTS = (
    Part("kind", 6, "flags: the card is a heart, a spade, Q♠, K♠ or A♠, J♦, 2♣"),
    Part("move", 5, "flags: it is passed, is led, beats the best card, ducks it, is a discard"),
    Part("choice", 3, "flags: it wins as last card; it is the highest duck; no card can duck"),
    Part("ends", 5, "flags: no unseen is lower; none is higher; lowest held; highest; only one"),
    Part("queen", 3, "flags for a spade: Q♠ is held; it beats an unseen Q♠; it is below one"),
    Part("rank", 4, "rank / 6 − 1; the share of unseen cards below it; their count / 5; above / 5"),
    Part("counts", 4, "few(unseen below); few(unseen above); few(held below); few(held above)"),
    Part("exposure", 2, "few(unseen below − 2 × held below); few(unseen above − held above)"),
    Part("placed", 2, "how many passed, unplayed cards are below it; how many are above it"),
    Part("gaps", 2, "few(unseen cards between it and the next held card below); the same above"),
    Part(
        "odds",
        5,
        "if it leads or heads the trick, the chances that all can duck or discard; that nobody can "
        "beat it; that somebody discards; the first × the third; that Q♠ falls on it",
    ),
    Part(
        "cost",
        5,
        "likewise, with p the first of those chances: 2p × the last; few(hearts in the trick); "
        "p × hearts / 2; p if the trick holds Q♠; p if it holds J♦",
    ),
)

# What `cards-v1` adds at the end of each block. Its J♦ columns are 0 unless that card scores.
NEW_TABLE_PARTS = (
    Part("rules", 5, "flags: J♦ scores; moons need J♦; Q♠ breaks hearts; moons subtract; no moons"),
    Part("can_shoot", SEATS, "moons count, and no other seat has a card that this one's needs"),
    Part("jack_taken", SEATS, "the seat has taken J♦"),
    Part("jack_place", 3, "flags: the seat holds J♦; J♦ is unseen; J♦ is in this trick"),
    Part("jack_odds", OTHERS, "each other seat's chance of holding J♦"),
    Part("top_spades", OTHERS, "its chance of holding a spade above Q♠, while she is unplayed"),
)
NEW_SUIT_PARTS = (
    Part(
        "jack",
        6,
        "these are diamonds, and J♦ is held; is unseen; and while it is unplayed, diamonds above "
        "it that are held / 2; that are unseen / 2; few(those held below it); the suit led",
    ),
    Part(
        "heights",
        (OTHERS, 4),
        "each other seat's chance of holding the highest unseen card; the lowest; one above all "
        "that the viewer holds; some, but none below the viewer's lowest",
    ),
)
NEW_CARD_PARTS = (
    Part("jack", 3, "flags while J♦ is unplayed: it is J♦, a higher diamond, a lower diamond"),
    Part("prize", 2, "its chance of winning a J♦ now in the trick; of winning one yet to fall"),
    Part("forced", OTHERS, "if it would head the trick, each later seat's chance of having to win"),
    Part("stopped", 1, "if it would head the trick, the chance that a later shooter can beat it"),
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
        Part("table", 1, "the hand as a whole, and the match", table),
        Part("suits", SUITS, "clubs, diamonds, hearts and spades", suit),
        Part("cards", HAND_SIZE, "each legal card, ascending; zeros in the slots left", card),
        Part("legal", HAND_SIZE, f"(number + 1) / {NUMBER_SCALE} of the card in each slot, or 0"),
    )
    return Layout(parts, size_of(table), size_of(suit), size_of(card), slices_of(parts))


LAYOUTS = {
    "cards-v0": _layout(TABLE_PARTS, SUIT_PARTS, CARD_PARTS),
    "cards-v1": _layout(
        TABLE_PARTS + NEW_TABLE_PARTS, SUIT_PARTS + NEW_SUIT_PARTS, CARD_PARTS + NEW_CARD_PARTS
    ),
}
