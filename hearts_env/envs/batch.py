"""Stepping a whole room at once and encoding the result, for `Tables` and the vector env."""

from collections.abc import Mapping
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.encoders import BuiltInEncoder, EncoderSpec
from hearts_env.engine.cards import CARDS, SEATS
from hearts_env.engine.moves import NEW_EPISODE, WAIT
from hearts_env.engine.state import RUNNING, TABLE, VIEW
from hearts_env.envs.conventions import ready_encoder
from hearts_env.envs.kernels import report_tables, show_tables, step_tables
from hearts_env.envs.room import Room
from hearts_env.game import seed_episodes
from hearts_env.machine import check_memory, in_shards
from hearts_env.policies import Policy
from hearts_env.view import views_at


class Step(NamedTuple):
    """The first three are for the seat to move. Where `done`, the rest are the old episode's."""

    observation: NDArray[Any]  # (n, *space.shape)
    action_mask: NDArray[np.int8]  # (n, 52)
    seat: NDArray[np.int64]  # (n,)
    rewards: NDArray[np.float32]  # (n, 4), earned by each seat since the last step
    scores: NDArray[np.int32]  # (n, 4), totals of the episode's finished hands
    done: NDArray[np.bool_]  # (n,), the episode ended, for whatever reason
    truncated: NDArray[np.bool_]  # (n,), it ended because the match reached `max_hands`


# Each table, its last episode's end, a copy to roll back to, and a view for a user's encoder.
BYTES_A_TABLE = 3 * TABLE.itemsize + VIEW.itemsize

# The shape and type of one table's row in each of a step's arrays after the observation.
_LATER_COLUMNS = (
    ((CARDS,), np.int8),
    ((), np.int64),
    ((SEATS,), np.float32),
    ((SEATS,), np.int32),
    ((), np.bool_),
    ((), np.bool_),
)


class Batch:
    def __init__(
        self,
        n: int,
        seed: int | None,
        opponents: Mapping[int, Policy],
        encoder: EncoderSpec,
        steps_held: int = 2,  # the memory that the caller needs, in steps
        **settings: Any,
    ) -> None:
        self.encoder = ready_encoder(encoder, settings["rules"], settings["episode"])
        columns = [(self.encoder.space.shape, self.encoder.space.dtype), *_LATER_COLUMNS]
        self._formats = [((n, *shape), np.dtype(dtype)) for shape, dtype in columns]
        step_bytes = sum(np.empty(*column).nbytes for column in columns)
        check_memory(n, BYTES_A_TABLE + steps_held * step_bytes)
        self.room = Room(n, opponents, **settings)
        if seed is not None:
            seed_episodes(self.room.tables, seed)
        self.finished = np.zeros(n, TABLE)  # each table as its last episode ended
        self.started = False
        self._all_compiled = (
            isinstance(self.encoder, BuiltInEncoder) and not self.room.python_players
        )

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> Step:
        with self.room.all_or_nothing():
            begun = self.room.rig(seed, options)
            self.room.tables["rewards"] = 0
            # Forced moves may already earn something. It waits for the first step.
            self.room.advance(np.full(len(self.finished), WAIT if begun else NEW_EPISODE))
            step = Step._make(starmap(np.zeros, self._formats))
            self._observe(step)
        self.started = True
        return step

    def step(self, actions: NDArray[np.int64], redeal: bool, out: Step | None = None) -> Step:
        """Apply checked actions. Without `redeal`, a finished table waits for `NEW_EPISODE`."""
        room = self.room
        step = Step._make(starmap(np.empty, self._formats)) if out is None else out
        if self._all_compiled:
            work = partial(step_tables, room.lineup, self.encoder.layout, redeal)
            in_shards(work, (room.tables, self.finished, actions, *step), room.threads)
        else:
            with room.all_or_nothing():
                self._step_in_stages(actions, redeal, step)
        return step

    def _step_in_stages(self, actions: NDArray[np.int64], redeal: bool, step: Step) -> None:
        """The same step, with pauses for the user's own opponents or encoder."""
        self.room.advance(actions)
        report_tables(self.room.tables, step[3:])
        if redeal and step.done.any():
            self.finished[step.done] = self.room.tables[step.done]
            self.room.advance(np.where(step.done, NEW_EPISODE, WAIT))
        self._observe(step)

    def _observe(self, step: Step) -> None:
        tables = self.room.tables
        if isinstance(self.encoder, BuiltInEncoder):
            work = partial(show_tables, self.encoder.layout)
            in_shards(work, (tables, *step[:3]), self.room.threads)
            return
        step.seat[:] = np.where(tables["ending"] == RUNNING, tables["turn"], 0)
        views = self.room.views(np.arange(len(tables)), step.seat)
        step.action_mask[:] = views.action_mask
        step.observation[:] = self.encoder(views)

    def last_seen(self, rows: NDArray[np.int64], seats: Any) -> NDArray[Any]:
        """What seats observed as the last episode ended at tables that have since dealt again."""
        seats = np.broadcast_to(seats, rows.shape)
        return self.encoder(views_at(self.finished, self.room.rules, rows, seats))

    def check_buffers(self, out: Any) -> None:
        if not isinstance(out, Step):
            raise TypeError("out must be a Step that these tables returned earlier.")
        arrays: tuple[Any, ...] = out
        for name, array, (shape, dtype) in zip(Step._fields, arrays, self._formats, strict=True):
            usable = isinstance(array, np.ndarray) and array.flags.carray
            if not usable or (array.shape, array.dtype) != (shape, dtype):
                raise ValueError(
                    f"out.{name} must be a writable, contiguous {dtype} array of shape {shape}."
                )
