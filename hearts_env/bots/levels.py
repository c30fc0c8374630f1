"""Choosing a card at a level that is known only at run time."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.beginner import choose_as_beginner
from hearts_env.engine.chance import derive, pick_card
from hearts_env.engine.jit import helper, kernel
from hearts_env.engine.state import Records, SeatView

LEVELS = ("random", "beginner")
RANDOM, BEGINNER = range(len(LEVELS))
NO_BOT = -1

Bot: TypeAlias = Any  # one BOT record
BOT = np.dtype([("level", "i8"), ("noise", "i8")], align=True)


@helper
def choose(view: SeatView, bot: Bot) -> int:
    if bot.level == RANDOM:
        moment = view.hand_index << 8 | view.pick_count + view.play_count
        return pick_card(derive(bot.noise ^ view.key, moment), view.legal)
    return choose_as_beginner(view)


@kernel
def choose_for_views(views: Records, bots: Records, cards: NDArray) -> None:
    for row in range(len(views)):
        cards[row] = choose(views[row], bots[0])
