"""The columns of the `cards` encoder. `few(n)` is 1 - 0.6 ** n, and 0 for n below 0."""

from typing import NamedTuple

from hearts_env.encoders.layout import Part, size_of, slices_of
from hearts_env.engine.cards import HAND_SIZE, SEATS, SUITS

OTHERS = SEATS - 1
LOW_CARDS, HIGH_CARDS = 5, 4  # how many of a suit's lowest and highest cards are described
NUMBER_SCALE = 64  # a power of two, so that a card's number survives half precision

TABLE_PARTS = (
    Part("passing", 3, "passing; with one card picked; with two"),
    Part("stage", 3, "hearts are broken; 13 cards are held in play; at most three are held"),
    Part("queen", 5, "Q♠ is held; is unseen; is in the trick; was passed; is taking the trick"),
    Part("jack", 3, "J♦ is held; is unseen; is in the trick"),
    Part("penalties", 2, "no seat has taken a heart or Q♠; just one has, and so may be shooting"),
    Part("trick", 3, "it holds a heart; the viewer cannot follow; another shooter is taking it"),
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
    Part("kind", 4, "clubs; hearts; spades; the suit led"),
    Part("short", 5, "the viewer holds none; one; two; three; none is unseen"),
    Part("passing", 1, "passing"),
    Part("queen", 2, "Q♠ is of this suit and is held; is unseen"),
    Part("lengths", 4, "held / 4; unseen / 6; few(unseen); 2 × cards in the hand / 13 − 1"),
    Part("exchanged", 2, "received / 2; passed / 2"),
    Part("guards", 3, "spades above Q♠ that are held; that are unseen; few(those held below her)"),
    Part("lowest", (LOW_CARDS, 2), "of the lowest held: few(unseen cards below); their share"),
    Part("highest", (HIGH_CARDS, 2), "of the highest held: 1 − few(unseen above); 1 − their share"),
    Part("sure", 2, "held above every unseen card / 2; held below every unseen card / 2"),
    Part("placed", 2, "passed and not yet played; 1 − few(unplayed cards above the best of them)"),
    Part("others", OTHERS, "left, across and right in this suit", OTHER_PARTS),
)

CARD_PARTS = (
    Part("kind", 6, "a heart; a spade; Q♠; a spade above her; J♦; 2♣"),
    Part("move", 5, "it is a pass; leads; heads the trick; ducks; is a discard"),
    Part("choice", 3, "it heads the trick as last card; is the best duck; heads it as all would"),
    Part("ends", 5, "no unseen card is below it; above it; no held card is below; above; either"),
    Part("queen", 3, "a spade with Q♠ held; above an unseen Q♠; below an unseen Q♠"),
    Part("rank", 4, "rank / 6 − 1; the share of unseen cards below it; their count / 5; above / 5"),
    Part("counts", 4, "few(unseen below); few(unseen above); few(held below); few(held above)"),
    Part("exposure", 2, "few(unseen below − 2 × held below); few(unseen above − held above)"),
    Part("placed", 2, "passed and not yet played, below it; above it"),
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
    Part("rules", 5, "J♦ scores; a moon needs it; Q♠ breaks hearts; a moon subtracts; is off"),
    Part("can_shoot", SEATS, "moons count, and no other seat has a card that this one's needs"),
    Part("jack_taken", SEATS, "the seat has taken J♦"),
    Part("jack_place", 3, "J♦ is held; is unseen; is in the trick"),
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
    Part("jack", 3, "it is J♦; a diamond above J♦ while that is unplayed; one below it"),
    Part("prize", 2, "if it leads or heads the trick, its chance of taking J♦ in it; to come"),
    Part("forced", OTHERS, "likewise, each seat still to play must beat it: the chance"),
    Part("stopped", 1, "likewise, the chance that a seat that may be shooting can beat it"),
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
