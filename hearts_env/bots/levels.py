"""Choosing a card at a level that is known only at run time."""

from typing import Any, TypeAlias

import numba
import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from hearts_env.bots.advanced import choose_as_advanced
from hearts_env.bots.beginner import choose_as_beginner
from hearts_env.bots.intermediate import choose_as_intermediate
from hearts_env.bots.weights import WEIGHTS, weights_of
from hearts_env.engine.cards import is_single
from hearts_env.engine.chance import derive, pick_card, pick_index
from hearts_env.engine.intrinsics import lowest
from hearts_env.engine.jit import OPTIONS, helper, kernel
from hearts_env.engine.state import Records, SeatView

LEVELS = ("random", "beginner", "intermediate", "advanced", "mixed")
RANDOM, BEGINNER, INTERMEDIATE, ADVANCED, MIXED = range(len(LEVELS))
NO_BOT = -1
_LEVEL_DRAW = -2  # moves draw with their own number, from 0

Bot: TypeAlias = Any  # one BOT record, perhaps narrowed
BOT = np.dtype([("level", "i8"), ("noise", "i8"), ("intermediate", WEIGHTS), ("advanced", WEIGHTS)])

# A record's type says how far up the ladder it can go, so that only those levels are compiled.
_RANDOM_BOT = BOT[["level", "noise"]]
_PLANNING_BOT = BOT[["level", "noise", "intermediate"]]


def new_bot(level: int, noise: int) -> Records:
    bot = np.zeros(1, BOT)
    bot["level"], bot["noise"] = level, noise
    bot["intermediate"], bot["advanced"] = weights_of("intermediate"), weights_of("advanced")
    return bot


def narrowed(bots: Records) -> Records:
    """The same records, as the narrowest type that plays all their levels."""
    strongest = bots["level"].max()
    if strongest > INTERMEDIATE:
        return bots
    return bots.view(_RANDOM_BOT if strongest == RANDOM else _PLANNING_BOT)


@helper
def _level(view: SeatView, bot: Bot) -> int:
    if bot.level != MIXED:
        return bot.level
    return BEGINNER + pick_index(derive(bot.noise ^ view.key, _LEVEL_DRAW), ADVANCED - RANDOM)


@helper
def _choose_at_random(view: SeatView, bot: Bot) -> int:
    moment = view.hand_index << 8 | view.pick_count + view.play_count
    return pick_card(derive(bot.noise ^ view.key, moment), view.legal)


@helper
def _choose_up_to_intermediate(view: SeatView, bot: Bot) -> int:
    if is_single(view.legal):
        return lowest(view.legal)
    level = _level(view, bot)
    if level == INTERMEDIATE:
        return choose_as_intermediate(view, bot.intermediate)
    return choose_as_beginner(view) if level == BEGINNER else _choose_at_random(view, bot)


@helper
def _choose_at_any_level(view: SeatView, bot: Bot) -> int:
    if _level(view, bot) == ADVANCED and not is_single(view.legal):
        return choose_as_advanced(view, bot.advanced, 0.0)
    return _choose_up_to_intermediate(view, bot)


_CHOOSERS = {
    numba.from_dtype(_RANDOM_BOT): _choose_at_random,
    numba.from_dtype(_PLANNING_BOT): _choose_up_to_intermediate,
    numba.from_dtype(BOT): _choose_at_any_level,
}


def choose(view: SeatView, bot: Bot) -> int:
    """The bot's card. For compiled code only."""
    raise TypeError("choose can only be called from a kernel")


@overload(choose, jit_options=OPTIONS, strict=False)
def _choose(view: Any, bot: Any) -> Any:
    return _CHOOSERS[bot]


@kernel
def choose_for_views(views: Records, bots: Records, cards: NDArray) -> None:
    for row in range(len(views)):
        cards[row] = choose(views[row], bots[0])
