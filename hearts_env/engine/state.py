"""The records that kernels work on.

`TABLE` and `VIEW` both begin with the public fields, so a view is those bytes plus one seat's
own cards, and code that reads only public fields takes either.
"""

from typing import Any, TypeAlias

import numpy as np

from hearts_env.compiler.intrinsics import copier, recaster, scratch
from hearts_env.engine.cards import CARDS, SEATS

Table: TypeAlias = Any  # one TABLE record
SeatView: TypeAlias = Any  # one VIEW record
Public: TypeAlias = Any  # either of the two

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

RULE_FLAGS = (
    "moon_needs_jd",
    "jd_bonus",
    "qs_breaks_hearts",
    "must_break_hearts",
    "no_pts_on_first_trick",
    "can_lead_any_club",
    "can_lead_hearts_instead_of_qs",
    "avoid_all_tricks_bonus",
)

_PUBLIC: list[Any] = [
    ("phase", "i8"),
    ("ending", "i8"),
    ("turn", "i8"),
    ("direction", "i8"),
    ("pick_count", "i8"),  # cards picked to pass so far, by all seats
    ("play_count", "i8"),
    ("gone", "i8"),  # every card played in this hand, the current trick included
    ("trick", "i8"),
    ("winning_card", "i8"),  # these two mean nothing while the trick is empty
    ("winning_seat", "i8"),
    ("played", "i8", SEATS),
    ("taken", "i8", SEATS),
    ("lacks", "i8", SEATS),  # cards that a seat's plays have shown it cannot still hold
    ("points", "i4", SEATS),  # taken in this hand
    ("result", "i4", SEATS),  # this hand's scores, zero until it is over
    ("scores", "i4", SEATS),  # totals of the hands before this one
    ("shooter", "i4"),
    ("hand_index", "i4"),
    ("cycle_index", "i4"),
    ("target", "i4"),
    ("max_hands", "i4"),
    ("play_cards", "i1", CARDS),
    ("play_seats", "i1", CARDS),
    ("pass_cycle", "i1", LONGEST_CYCLE),
    ("cycle_length", "i1"),
    ("first_hand", "i1"),  # the `hand_index` that `max_hands` counts from: 1 after given totals
    ("moon", "i1"),
    ("is_match", "?"),
    ("hearts_broken", "?"),
    *((flag, "?") for flag in RULE_FLAGS),
]

_OWN = [(name, "i8") for name in ("seat", "hand", "legal", "passed", "received", "key")]
VIEW = np.dtype([*_PUBLIC, *_OWN], align=True)

TABLE = np.dtype(
    [
        *_PUBLIC,
        ("viewer", "i8", len(_OWN)),  # room for one seat's fields, so that a view needs no copy
        ("legal", "i8"),  # for the seat to move
        ("hands", "i8", SEATS),
        ("passed", "i8", SEATS),
        ("keys", "i8", SEATS),
        ("dealt", "i8", SEATS),
        ("deal_stream", "i8"),
        ("key_stream", "i8"),
        ("episode_index", "i8"),
        ("rewards", "f8", SEATS),  # earned and not yet handed over
        ("paid", "i4", SEATS),  # this hand's points that rewards already account for
        ("players", "i4", SEATS),  # each seat's place in the simulator's line-up
        ("given_scores", "i4", SEATS),  # the totals and the count of the hands that were over
        ("given_hands", "i4"),  # before an episode that began in the middle of a match
        ("reward", "i1"),
        ("dense", "?"),
        ("skip_forced", "?"),
        ("pause_between_hands", "?"),
    ],
    align=True,
)

copy_public = copier(np.dtype(_PUBLIC, align=True).itemsize)
copy_table = copier(TABLE.itemsize)
scratch_table = scratch(TABLE)
as_view = recaster(VIEW)
