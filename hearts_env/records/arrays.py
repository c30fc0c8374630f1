"""Records as training data."""

import itertools
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, checks_keywords, one_of, unknown
from hearts_env.common.names import find_version
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import WAIT
from hearts_env.engine.state import REWARDS, VIEW
from hearts_env.game.game import Hand
from hearts_env.game.view import Views, views_at
from hearts_env.records import replaying
from hearts_env.records.record import checked_hand, players_of, several
from hearts_env.records.written import as_written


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
    reward_index = REWARDS.index(one_of("reward", reward, REWARDS))
    parts = [
        TrainingArrays(
            np.empty((0, *encode.space.shape), encode.space.dtype),
            np.empty((0, CARDS), np.int8),
            np.empty(0, np.int64),
            np.empty(0, np.float32),
        )
    ]
    names: set[str] = set()
    full_name = player
    checked = map(checked_hand, several(records))
    for _, alike in itertools.groupby(checked, lambda hand: hand.rules):
        for hands in replaying.batches(alike):
            if reward == "win" and any(hand.episode == "match" for hand in hands):
                raise BadValue("One hand does not tell who won its match. Choose another reward.")
            names.update(*map(players_of, hands))
            if player is not None and (found := find_version(player, names)) != full_name:
                full_name = found
                del parts[1:]  # they are another version's
            views, actions, returns = _decisions(hands, reward_index, full_name)
            if len(views):
                parts.append(TrainingArrays(encode(views), views.action_mask, actions, returns))
    if player is not None and names and full_name not in names:
        raise BadValue(unknown("player", player, sorted(names)))
    return TrainingArrays(*map(np.concatenate, zip(*parts, strict=True)))


def _decisions(
    hands: Sequence[Hand], reward: int, player: str | None
) -> tuple[Views, NDArray[np.int64], NDArray[np.float32]]:
    written = [as_written(hand) for hand in hands]
    rules = hands[0].rules
    for _, cause in replaying.replay_hands(written)[1].values():
        raise BadValue(cause)
    tables = replaying.dealt_tables(written)
    moves = replaying.move_rows(written)
    rows = np.arange(len(hands))
    tables["reward"] = reward
    seen = np.zeros((len(hands), replaying.MOVES), VIEW)
    for step in range(replaying.MOVES):
        seen[:, step] = views_at(tables, rules, rows, tables["turn"]).packed
        replaying.play_moves(tables, moves[:, step : step + 1])
    wanted = np.array([[player in (None, name) for name in players_of(hand)] for hand in hands])
    mover = rows[:, None], seen["seat"]
    kept = (moves != WAIT) & wanted[mover]
    return Views(seen[kept], rules), moves[kept], tables["rewards"][mover][kept].astype(np.float32)
