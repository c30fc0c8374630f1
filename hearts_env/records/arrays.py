"""Records as training data."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, checks_keywords, one_of
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.engine.cards import CARDS
from hearts_env.engine.state import REWARDS
from hearts_env.game.game import Hand
from hearts_env.records.dataset import full_name
from hearts_env.records.decisions import Decisions
from hearts_env.records.hands import joined
from hearts_env.records.record import replayed, several
from hearts_env.records.streaming import link_all


class TrainingArrays(NamedTuple):
    """One row for each card passed or played, in the order of the hands and of their moves."""

    observations: NDArray[Any]  # (n, *space.shape), of the seat that chose
    action_masks: NDArray[np.int8]  # (n, 52)
    actions: NDArray[np.int64]  # (n,)
    returns: NDArray[np.float32]  # (n,), that seat's reward for the whole hand


@checks_keywords
def record_arrays(
    records: Hand | Iterable[Hand],
    encoder: EncoderSpec = "compact",
    reward: str = "relative",
    player: str | None = None,
) -> TrainingArrays:
    """Replay hands into arrays for imitation or offline learning. `player` keeps one name's."""
    encode = make_encoder(encoder)
    decisions = Decisions(encode, one_of("reward", reward, REWARDS))
    hands = list(replayed(several(records)))
    if reward == "win" and any(some.tables["is_match"].any() for some in hands):
        raise BadValue("One hand does not tell who won its match. Choose another reward.")
    parts = [
        TrainingArrays(
            np.empty((0, *encode.space.shape), encode.space.dtype),
            np.empty((0, CARDS), np.int8),
            np.empty(0, np.int64),
            np.empty(0, np.float32),
        )
    ]
    for some in link_all(hands, full_name(player, hands)):
        slots = decisions.replay(some)
        chosen = decisions.actions(slots), decisions.returns(slots)
        parts.append(TrainingArrays(*decisions.seen(slots), *chosen))
    return joined(parts)
