"""A room of one table, stepped with little Python, for the AEC and Gymnasium envs."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.cards import action_card
from hearts_env.encoders import BuiltInEncoder, EncoderSpec
from hearts_env.encoders.central import encode_states
from hearts_env.engine.cards import CARDS
from hearts_env.engine.jit import specialised
from hearts_env.engine.moves import FORFEIT, NEW_EPISODE, NEXT_HAND, WAIT
from hearts_env.engine.state import FORFEITED, RUNNING, TRUNCATED, Records, clone
from hearts_env.envs.conventions import Referee, ready_encoder
from hearts_env.envs.kernels import advance_first, observe_first
from hearts_env.envs.room import Room
from hearts_env.game import Game, finished_hand, game_at
from hearts_env.policies import Policy
from hearts_env.view import masks_of

_MASK = np.dtype(np.int8)


class SingleTable:
    """`turn`, `legal` and `ending` mirror the table, since reading a record from Python is slow."""

    def __init__(
        self,
        opponents: Mapping[int, Policy],
        encoder: EncoderSpec,
        on_illegal: str,
        **settings: Any,
    ) -> None:
        self.encoder = ready_encoder(encoder, settings["rules"], settings["episode"])
        self._layout = self.encoder.layout if isinstance(self.encoder, BuiltInEncoder) else None
        self._size, self._dtype = self.encoder.space.low.size, self.encoder.space.dtype
        self._referee = Referee(on_illegal)
        self._room = Room(1, opponents, pause_between_hands=True, **settings)
        self._past_hands: tuple[Records, ...] = ()
        self.started = False
        self.turn = self.legal = 0
        self.ending = RUNNING

    @cached_property
    def _advance_first(self) -> Callable[..., tuple[int, int, bool]]:
        return specialised(advance_first, self._room.tables, WAIT, self._room.lineup)

    @cached_property
    def _observe_first(self) -> Callable[..., None]:
        arrays = np.empty(self._size, self._dtype), np.empty(CARDS, _MASK)
        return specialised(observe_first, self._room.tables, 0, self._layout, *arrays)

    def __getstate__(self) -> dict[str, Any]:
        compiled = ("_advance_first", "_observe_first")
        return {name: value for name, value in vars(self).items() if name not in compiled}

    def reset(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        with self._all_or_nothing():
            self._advance(WAIT if self._room.rig(seed, options) else NEW_EPISODE)
        self._past_hands, self.started, self.ending = (), True, RUNNING

    def play(self, action: Any) -> list[float] | None:
        """Play for the seat to move. Returns each seat's reward, or None if nothing was settled."""
        if type(action) is not int or not 0 <= action < CARDS:
            action = int(action_card(action))
        if not self.legal >> action & 1:
            self._referee.object(self._room.objection(0, action))
            action = FORFEIT
        room = self._room
        if room.python_players:
            with self._all_or_nothing():
                return self._settle() if self._advance(action) or not self.legal else None
        try:  # the hot path, so `_advance` is spelt out
            self.turn, self.legal, earned = self._advance_first(room.tables, action, room.lineup)
            return self._settle() if earned or not self.legal else None
        except BaseException:  # Ctrl-C may have left `legal` behind the table, so ask for a reset
            self.started, self.legal = False, 0
            raise

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = self.turn, self.legal, self._past_hands
        try:
            with self._room.all_or_nothing():
                yield
        except BaseException:
            self.turn, self.legal, self._past_hands = before
            raise

    def _settle(self) -> list[float]:
        """Hand over the waiting rewards, and go on to the next hand if one is due."""
        table = self._room.tables[0]
        if not self.legal:
            if table["ending"] != FORFEITED:
                self._past_hands += (clone(self._room.tables),)
            if table["ending"] == RUNNING:
                self._advance(NEXT_HAND)
        self.ending = int(table["ending"])
        rewards: list[float] = table["rewards"].tolist()
        table["rewards"] = 0
        return rewards

    def _advance(self, action: int) -> bool:
        room = self._room
        if room.python_players:
            room.advance(np.array([action]))
            action = WAIT
        self.turn, self.legal, earned = self._advance_first(room.tables, action, room.lineup)
        return earned

    def observe(self, seat: int) -> tuple[NDArray[Any], NDArray[np.int8]]:
        """A seat's encoded view and its action mask, in fresh arrays."""
        if self._layout is None:
            views = self._room.views(np.array([0]), [seat])
            return self.encoder(views)[0], views.action_mask[0]
        observation, mask = np.empty(self._size, self._dtype), np.empty(CARDS, _MASK)
        self._observe_first(self._room.tables, seat, self._layout, observation, mask)
        return observation, mask

    def mask(self, seat: int) -> NDArray[np.int8]:
        legal = self.legal if seat == self.turn else 0
        return masks_of(legal)

    @property
    def terminated(self) -> bool:
        return self.ending not in (RUNNING, TRUNCATED)

    @property
    def truncated(self) -> bool:
        return self.ending == TRUNCATED

    @property
    def offender(self) -> int | None:
        return self.turn if self.ending == FORFEITED else None

    def scores(self) -> NDArray[np.int32]:
        table = self._room.tables[0]
        return table["scores"] + table["result"]

    def state(self) -> NDArray[np.float32]:
        return encode_states(self._room.tables)[0]

    def game(self) -> Game:
        rules = self._room.rules
        hands = [finished_hand(tables[0], rules) for tables in self._past_hands]
        return game_at(self._room.tables, rules, hands)
