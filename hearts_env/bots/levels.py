"""Choosing a card at a level that is known only at run time."""

import functools
import math
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.advanced import choose_as_advanced
from hearts_env.bots.beginner import choose_as_beginner
from hearts_env.bots.intermediate import choose_as_intermediate
from hearts_env.bots.weights import STAGES, WEIGHTS, stage_of, weights_of
from hearts_env.compiler.decorators import helper, kernel
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.linking import link
from hearts_env.compiler.memory import Int64, Rows, clone, dtype_of
from hearts_env.engine.cards import is_single
from hearts_env.engine.randomness import fold_in, pick_card, pick_index
from hearts_env.engine.rules import move_number
from hearts_env.engine.state import SeatView

LEVELS = ("random", "beginner", "intermediate", "advanced", "mixed")
RANDOM, BEGINNER, INTERMEDIATE, ADVANCED, MIXED = range(len(LEVELS))
NO_BOT = -1
_LEVEL_DRAW = -2  # moves draw with their own number, from 0


class Bot:
    level: Int64
    rng_key: Int64
    intermediate: Annotated[Any, WEIGHTS]
    advanced: Annotated[NDArray, WEIGHTS, math.prod(STAGES)]


BOT = dtype_of(Bot)

_CHOOSERS: dict[int, Any] = {
    BEGINNER: choose_as_beginner,
    INTERMEDIATE: choose_as_intermediate,
    ADVANCED: choose_as_advanced,
}


@functools.cache
def _weighted(version: int) -> Rows:
    bot = np.zeros(1, BOT)
    bot["intermediate"] = weights_of("intermediate", version)[0]
    bot["advanced"] = weights_of("advanced", version)
    return bot


def new_bot(level: int, rng_key: int, version: int = 0) -> Rows:
    bot = clone(_weighted(version))
    bot["level"], bot["rng_key"] = level, rng_key
    return bot


def choosers_of(bots: Rows) -> list[Any]:
    """The `linked` functions that these bots call."""
    levels = bots["level"].tolist()
    return [chooser for level, chooser in _CHOOSERS.items() if level in levels or MIXED in levels]


def link_levels(bots: Rows) -> None:
    """Make these bots callable from kernels. Only the levels in use are compiled."""
    for chooser in choosers_of(bots):
        link(chooser)


@helper
def choose(view: SeatView, bot: Bot) -> int:
    level = bot.level
    if level == RANDOM:
        return pick_card(fold_in(bot.rng_key ^ view.key, move_number(view)), view.legal)
    if is_single(view.legal):
        return lowest(view.legal)
    if level == MIXED:
        rng_key = fold_in(bot.rng_key ^ view.key, _LEVEL_DRAW)
        level = BEGINNER + pick_index(rng_key, ADVANCED - RANDOM)
    if level == ADVANCED:
        stage = stage_of(view) if bot.advanced[0].care.thorough else 0  # v0's are all alike
        return choose_as_advanced(view, bot.advanced[stage], 0.0)
    if level == INTERMEDIATE:
        return choose_as_intermediate(view, bot.intermediate)
    return choose_as_beginner(view)


@kernel
def choose_for_views(views: Rows, bots: Rows, cards: NDArray) -> None:
    for row in range(len(views)):
        cards[row] = choose(views[row], bots[0])
