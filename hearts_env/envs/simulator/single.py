"""A simulator of one table, stepped with little Python, for the AEC and Gymnasium envs."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, whole_number
from hearts_env.compiler.background import Job
from hearts_env.compiler.decorators import specialised
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import FORFEIT, NEXT_HAND, WAIT
from hearts_env.engine.state import FORFEITED, RUNNING, TABLE, TRUNCATED
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator import resets
from hearts_env.envs.simulator.illegal_cards import IllegalCardHandler
from hearts_env.envs.simulator.kernels import advance_first, observe_first
from hearts_env.envs.simulator.simulator import EnvSimulator
from hearts_env.game.cards import action_card
from hearts_env.game.game import Game, Hand, finished_hand, game_at
from hearts_env.game.view import masks_of

Observed = tuple[NDArray[Any], NDArray[np.int8]]  # an observation and its action mask
_MASK = np.dtype(np.int8)


class SingleTable(EnvSimulator):
    """`turn`, `legal` and `ending` mirror the table, since reading a record from Python is slow."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(1, settings)
        self.tables["pause_between_hands"] = True
        self._illegal_cards = IllegalCardHandler(settings.on_illegal)
        self._size, self._dtype = self.encoder.space.low.size, self.encoder.space.dtype
        # Finished hands wait as the bytes of their table until someone asks for the game.
        self._hands: tuple[Hand, ...] = ()
        self._unread_hands: tuple[bytes, ...] = ()
        self.turn = self.legal = 0
        self.ending = RUNNING

    @cached_property
    def _advance_first(self) -> Callable[[int], tuple[int, int, bool]]:
        arrays = *self.shared_arrays(), self.tables
        return partial(specialised(advance_first, *arrays, WAIT), *arrays)

    @cached_property
    def _observe_first(self) -> Callable[..., None]:
        arrays = np.empty(self._size, self._dtype), np.empty(CARDS, _MASK)
        fixed: Any = self.tables, self.layout
        return partial(specialised(observe_first, *fixed, 0, *arrays), *fixed)

    def _stepping_jobs(self) -> list[Job]:
        return []  # one table does not use the batched kernels

    def __getstate__(self) -> dict[str, Any]:
        compiled = ("_advance_first", "_observe_first")
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in compiled}

    def deal(self, seed: Any, options: resets.Options, seats: Sequence[int] = ()) -> list[Observed]:
        """Begin an episode, and return what `seats` see."""
        seed = None if seed is None else whole_number("seed", seed, 0)
        if self.lineup.follow_pools(self.tables):
            vars(self).pop("_advance_first", None)
        with self.all_or_nothing():
            self._advance(self._prepare(seed, options, None))
            self._hands = self._unread_hands = ()
            self.started, self.ending = True, RUNNING
            if not self.legal:  # the opponents have finished the hand of a game that was given
                self._close_hand()
                if not self.legal:
                    raise BadValue(resets.NO_TURN)
            return [self.observe(seat) for seat in seats]

    def play(self, action: Any) -> list[float] | None:
        """Play for the seat to move. Returns each seat's reward, or None if nothing was settled."""
        if type(action) is not int or not 0 <= action < CARDS:
            action = int(action_card(action))
        if not self.legal >> action & 1:
            self._illegal_cards.handle(self.why_illegal(0, action))
            action = FORFEIT
        if not self.lineup.all_compiled:
            with self.all_or_nothing():
                return self._take_rewards() if self._advance(action) or not self.legal else None
        try:  # the hot path, so `_advance` is spelt out
            self.turn, self.legal, earned = self._advance_first(action)
            return self._take_rewards() if earned or not self.legal else None
        except BaseException:  # Ctrl-C may have left `legal` behind the table, so ask for a reset
            self.started, self.legal = False, 0
            raise

    def play_and_observe(
        self, action: Any, seats: Sequence[int]
    ) -> tuple[list[float] | None, list[Observed]]:
        """`play` and then `observe`. If a user's encoder raises, the play is undone."""
        if self.layout is not None:
            return self.play(action), [*map(self.observe, seats)]
        with self.all_or_nothing():
            return self.play(action), [*map(self.observe, seats)]

    def _take_rewards(self) -> list[float]:
        """Hand over the waiting rewards, and go on to the next hand if one is due."""
        table = self.tables[0]
        if not self.legal:
            self._close_hand()
        self.ending = int(table["ending"])
        rewards: list[float] = table["rewards"].tolist()
        table["rewards"] = 0
        return rewards

    def _close_hand(self) -> None:
        ending = self.tables[0]["ending"]
        if ending != FORFEITED:
            self._unread_hands += (self.tables.tobytes(),)
        if ending == RUNNING:
            self._advance(NEXT_HAND)
        elif self.lineup.pools:
            self.count_results(self.tables, np.ones(1, np.bool_))

    def _advance(self, action: int) -> bool:
        if not self.lineup.all_compiled:
            self.advance(np.array([action], np.int64))
            action = WAIT
        self.turn, self.legal, earned = self._advance_first(action)
        return earned

    def observe(self, seat: int) -> Observed:
        """A seat's encoded view and its action mask, in fresh arrays."""
        if self.layout is None:
            views = self.views([0], [seat])
            return self.encoder(views)[0], views.action_mask[0]
        observation, mask = np.empty(self._size, self._dtype), np.empty(CARDS, _MASK)
        self._observe_first(seat, observation, mask)
        return observation, mask

    def mask(self, seat: int) -> NDArray[np.int8]:
        return masks_of(self.legal if seat == self.turn else 0)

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
        table = self.tables[0]
        return table["scores"] + table["result"]

    def game(self) -> Game:
        if self._unread_hands:
            tables = np.frombuffer(b"".join(self._unread_hands), TABLE)
            read = tuple(finished_hand(table, self.rules) for table in tables)
            self._hands, self._unread_hands = self._hands + read, ()
        return game_at(self.tables, self.rules, self._hands)
