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
    """What `record_arrays` gives: a row for each card passed or played, as a named tuple.

    Attributes:
        observations: What the mover saw, of shape `(n, *space.shape)`.
        action_masks: Its legal cards, of shape `(n, 52)`.
        actions: The card that it chose, of shape `(n,)`.
        returns: Its reward for the whole hand, of shape `(n,)`.
    """

    observations: NDArray[Any]
    action_masks: NDArray[np.int8]
    actions: NDArray[np.int64]
    returns: NDArray[np.float32]


@checks_keywords
def record_arrays(
    records: Hand | Iterable[Hand],
    encoder: EncoderSpec = "compact",
    reward: str = "relative",
    player: str | None = None,
) -> TrainingArrays:
    """Replay hands into whole arrays in memory. For a large file, use `Dataset`.

    Args:
        records: One hand or several, such as `read_records` gives.
        encoder: Anything that `make_encoder` takes.
        reward: As in the environments. `"win"` is refused for the hands of a match.
        player: Keeps only the decisions made under this name.

    Returns:
        `TrainingArrays`, in the order of the hands and of their moves.

    Raises:
        ValueError: A hand is illegal or mis-scored, or there is no such player.

    Examples:
        >>> from hearts_env import Game, record_arrays
        >>> game = Game(seed=0, direction="hold")
        >>> while not game.over:
        ...     game.play(game.legal_cards()[0])
        >>> observations, action_masks, actions, returns = record_arrays(game.hands)
        >>> observations.shape
        (52, 512)
    """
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
