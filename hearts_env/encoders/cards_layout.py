"""The columns of the `cards` encoder. `few(n)` is 1 - 0.6 ** n, and 0 for n below 0."""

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

PARTS = (
    Part("table", 1, "the hand as a whole, and the match", TABLE_PARTS),
    Part("suits", SUITS, "clubs, diamonds, hearts and spades", SUIT_PARTS),
    Part("cards", HAND_SIZE, "each legal card, ascending; zeros in the slots left", CARD_PARTS),
    Part("legal", HAND_SIZE, f"(number + 1) / {NUMBER_SCALE} of the card in each slot, or 0"),
)
SLICES = slices_of(PARTS)
TABLE_FEATURES, SUIT_FEATURES, CARD_FEATURES = map(size_of, (TABLE_PARTS, SUIT_PARTS, CARD_PARTS))
