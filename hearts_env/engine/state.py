"""The records that kernels work on.

`TABLE` and `VIEW` both begin with the public fields, so a view is those bytes plus one seat's
own cards, and code that reads only public fields takes either.
"""

from typing import Annotated

from numpy.typing import NDArray

from hearts_env.compiler.intrinsics import copier, recaster, scratch
from hearts_env.compiler.memory import Flag, Int8, Int32, Int64, dtype_of
from hearts_env.engine.cards import CARDS, SEATS

# A name's position is its code in a record. A direction's is also how many seats the cards move.
DIRECTIONS = ("hold", "left", "across", "right")
MOONS = ("add", "subtract", "off")
REWARDS = ("relative", "points", "win", "team")
EPISODES = ("hand", "match")
HOLD = 0
MOON_ADD, MOON_SUBTRACT, MOON_OFF = range(3)
RELATIVE, POINTS, WIN, TEAM = range(4)

PASSING, PLAYING, HAND_OVER = range(3)
RUNNING, FINISHED, TRUNCATED, FORFEITED = range(4)
NOBODY = -1
CALLER = 0  # in a table's `players`, for a seat that no opponent fills
LONGEST_CYCLE = 16


class Public:
    """What every seat knows. The last fields are the `RULE_FLAGS`."""

    phase: Int64
    ending: Int64
    turn: Int64
    direction: Int64
    pick_count: Int64  # cards picked to pass so far, by all seats
    play_count: Int64
    gone: Int64  # every card played in this hand, the current trick included
    trick: Int64
    winning_card: Int64  # these two mean nothing while the trick is empty
    winning_seat: Int64
    played: Annotated[NDArray, "i8", SEATS]
    taken: Annotated[NDArray, "i8", SEATS]
    lacks: Annotated[NDArray, "i8", SEATS]  # cards that a seat's plays show it does not hold
    points: Annotated[NDArray, "i4", SEATS]  # taken in this hand
    result: Annotated[NDArray, "i4", SEATS]  # this hand's scores, zero until it is over
    scores: Annotated[NDArray, "i4", SEATS]  # totals of the hands before this one
    shooter: Int32
    hand_index: Int32
    cycle_index: Int32
    target: Int32
    max_hands: Int32
    play_cards: Annotated[NDArray, "i1", CARDS]
    play_seats: Annotated[NDArray, "i1", CARDS]
    pass_cycle: Annotated[NDArray, "i1", LONGEST_CYCLE]
    cycle_length: Int8
    first_hand: Int8  # the `hand_index` that `max_hands` counts from: 1 after given totals
    moon: Int8
    is_match: Flag
    hearts_broken: Flag
    moon_needs_jd: Flag
    jd_bonus: Flag
    qs_breaks_hearts: Flag
    must_break_hearts: Flag
    no_pts_on_first_trick: Flag
    can_lead_any_club: Flag
    can_lead_hearts_instead_of_qs: Flag
    avoid_all_tricks_bonus: Flag


class SeatView(Public):
    """What one seat knows. It has no field for another seat's cards."""

    seat: Int64
    hand: Int64
    legal: Int64
    passed: Int64
    received: Int64
    key: Int64


class Table(Public):
    """The whole game, with every hand."""

    # Room for the fields of a `SeatView`, so that a view needs no copy.
    viewer: Annotated[NDArray, "i8", len(SeatView.__annotations__)]
    legal: Int64  # for the seat to move
    hands: Annotated[NDArray, "i8", SEATS]
    passed: Annotated[NDArray, "i8", SEATS]
    keys: Annotated[NDArray, "i8", SEATS]
    dealt: Annotated[NDArray, "i8", SEATS]
    deal_key: Int64  # the random key that every deal at this table follows from
    seats_key: Int64  # and the one that each episode's `keys` follow from
    episode_index: Int64
    rewards: Annotated[NDArray, "f8", SEATS]  # earned and not yet handed over
    paid: Annotated[NDArray, "i4", SEATS]  # this hand's points that rewards already account for
    players: Annotated[NDArray, "i4", SEATS]  # each seat's place in the simulator's line-up
    # The totals and the number of hands before an episode that began in the middle of a match.
    given_scores: Annotated[NDArray, "i4", SEATS]
    given_hands: Int32
    reward: Int8
    dense: Flag
    skip_forced: Flag
    pause_between_hands: Flag


VIEW, TABLE = dtype_of(SeatView), dtype_of(Table)
_PUBLIC_FIELDS = tuple(Public.__annotations__)
RULE_FLAGS = _PUBLIC_FIELDS[_PUBLIC_FIELDS.index("moon_needs_jd") :]

copy_public = copier(dtype_of(Public).itemsize)
copy_table = copier(TABLE.itemsize)
scratch_table = scratch(TABLE)
as_view = recaster(VIEW)
