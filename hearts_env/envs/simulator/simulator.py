"""Tables and their opponents: the one path by which every environment and the arena move."""

import contextlib
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, Self, cast

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, IllegalAction, whole_number
from hearts_env.common.machine import MOST_THREADS, check_memory, in_shards
from hearts_env.compiler.background import Job, compiling_beside
from hearts_env.compiler.decorators import specialised
from hearts_env.compiler.memory import OwnsArrays, Rows
from hearts_env.encoders import BuiltInEncoder, make_encoder
from hearts_env.encoders.kernels import CriticEncoder
from hearts_env.engine.cards import SEATS
from hearts_env.engine.endgames import START
from hearts_env.engine.moves import NEW_EPISODE, WAIT, first_illegal
from hearts_env.engine.state import REWARDS, RUNNING, TABLE, VIEW
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator import resets
from hearts_env.envs.simulator.hooks import play_with_hooks
from hearts_env.envs.simulator.kernels import (
    TAKE_SEATS,
    Outcome,
    advance_tables,
    report_tables,
    show_tables,
    step_tables,
    stepping_jobs,
    tally_players,
)
from hearts_env.envs.simulator.lineup import Lineup
from hearts_env.envs.simulator.steps import Step, StepFormat
from hearts_env.game.cards import action_array
from hearts_env.game.endgame import Endgame
from hearts_env.game.game import Game
from hearts_env.game.rules import Rules, RulesSpec, blank_tables, make_rules
from hearts_env.game.view import Views, views_at, why_illegal
from hearts_env.policies import Policy
from hearts_env.policies.pool import MARGIN_UNIT
from hearts_env.policies.protocol import (
    EPISODE_HOOK,
    ask,
    has_hooks,
    has_memory,
    may_remember,
    tell,
)

# Each table, its last episode's end, a copy to roll back to, and a view for a user's code.
BYTES_A_TABLE = 3 * TABLE.itemsize + VIEW.itemsize


class Simulator(OwnsArrays):
    """Compiled bots move inside the kernel, and other opponents are asked between its calls."""

    def __init__(
        self,
        n: int,
        opponents: Mapping[int, Policy],
        rules: RulesSpec,
        episode: str,
        *,
        threads: int = 1,
        pause_between_hands: bool = False,
        start: Endgame | None = None,
    ) -> None:
        self.rules, self.episode = make_rules(rules), episode
        self.threads = whole_number("threads", threads, 1, MOST_THREADS)
        self.tables = blank_tables(n, self.rules, episode)
        self.tables["pause_between_hands"] = pause_between_hands
        self.starts = np.zeros(0, START) if start is None else start.packed
        self.lineup = Lineup(opponents, self.tables)
        self.key_salt = 0  # XORed into the keys that users' policies see, so no memory carries over
        self._can_roll_back = False  # True inside `all_or_nothing`
        # These two are replaced and never changed, so that `all_or_nothing` can put them back.
        self.states: dict[int, bytes] = {}  # of the networks with memory, by row * SEATS + seat
        self.last_views: tuple[tuple[Policy, Views], ...] = ()  # which await `episode_over`

    def shared_arrays(self) -> tuple[Rows, Rows, Rows]:
        """The first arguments of every kernel that advances tables."""
        return self.lineup.bots, self.lineup.sampling_weights, self.starts

    def advance(self, actions: NDArray[np.int64]) -> None:
        """Apply legal cards or commands, then play the opponents until the caller is needed."""
        if self.states:
            self._free_states((actions == NEW_EPISODE) | (actions == TAKE_SEATS))
        hooked = (has_hooks(member.policy) for member in self.lineup.players.values())
        if self.lineup.all_compiled or not any(hooked):
            self.play_on(actions)
            return
        play_with_hooks(self, actions)
        if not self._can_roll_back:
            self._end_episodes()

    def play_on(self, actions: NDArray[np.int64]) -> None:
        """The moves of `advance`, with no policy told that a hand is over."""
        work = partial(advance_tables, *self.shared_arrays())
        awaited = np.empty(len(self.tables), np.int64)
        while True:
            in_shards(work, (self.tables, actions, awaited), self.threads)
            if self.lineup.all_compiled or not awaited.any():
                return
            actions = self._ask_players(awaited)

    def count_results(self, tables: Rows, done: NDArray[np.bool_]) -> None:
        """Tell the pools of the episodes that ended, once nothing can undo them."""
        if self.lineup.pools:
            tally_players(MARGIN_UNIT, self.lineup.tallies, tables, done)
            if not self._can_roll_back:
                self.lineup.publish_tallies()

    def legal_cards(self, actions: Any) -> NDArray[np.int64]:
        """A caller's actions as an array, or `IllegalAction` unless each is legal at its table."""
        cards = action_array(actions, len(self.tables))
        if (row := first_illegal(self.tables, cards)) >= 0:
            raise IllegalAction(f"Table {row}: {self.why_illegal(row, int(cards[row]))}")
        return cards

    def why_illegal(self, row: int, action: Any) -> str:
        """Why `action` is refused at a table."""
        return why_illegal(self.views([row])[0], action)

    def views(self, rows: Any = None, seats: Any = None) -> Views:
        """The views at some tables or at all, by default of the seats to move."""
        rows = np.arange(len(self.tables)) if rows is None else rows
        seats = self.tables["turn"][rows] if seats is None else seats
        return views_at(self.tables, self.rules, rows, seats)

    def views_for(self, policy: Policy, rows: Any, seats: Any) -> Views:
        """The views with the keys that this policy is shown."""
        views = self.views(rows, seats)
        if self.key_salt and may_remember(policy):
            views.packed["key"] ^= self.key_salt
        return views

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Undo the block if it fails, as a user's policy or encoder may make it."""
        if self._can_roll_back:
            yield
            return
        attributes, tables = vars(self).copy(), self.tables.tobytes()
        self._can_roll_back = True
        try:
            yield
            self._end_episodes()
        except BaseException:
            self.tables.view(np.uint8)[:] = np.frombuffer(tables, np.uint8)
            self.__dict__ = attributes
            self.lineup.tallies[:] = 0
            raise
        self._can_roll_back = False
        self.lineup.publish_tallies()

    def _ask_players(self, awaited: NDArray[np.int64]) -> NDArray[np.int64]:
        """Ask each player that kernels cannot run, once, for all the tables that await it."""
        actions = np.full(len(awaited), WAIT, np.int64)
        for place in np.flatnonzero(np.bincount(awaited)).tolist():
            if member := self.lineup.players.get(place):
                rows = np.flatnonzero(awaited == place)
                actions[rows] = self._ask(member.policy, rows)
        return actions

    def _ask(self, policy: Policy, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        seats = self.tables["turn"][rows]
        views = self.views_for(policy, rows, seats)
        if not has_memory(policy):
            return ask(policy, views, self.threads)
        # By seat and not by key, since two tables with one seed have the same keys.
        places = (rows * SEATS + seats).tolist()
        states = np.fromiter(map(self.states.get, places), object)
        cards = ask(policy, views, self.threads, states)
        self.states = self.states | dict(zip(places, states, strict=True))
        return cards

    def _free_states(self, where: NDArray[np.bool_]) -> None:
        if where.any():
            self.states = self.states.copy()
            for place in np.flatnonzero(where.repeat(SEATS)).tolist():
                self.states.pop(place, None)

    def _end_episodes(self) -> None:
        """Done last, so that a policy never frees its memory of an episode that is put back."""
        ended, self.last_views = self.last_views, ()
        for policy, views in ended:
            tell(policy, EPISODE_HOOK, views)


class EnvSimulator(Simulator):
    """Adds `reset` and `step`, which also say what the caller sees and earns."""

    device = None  # its arrays are NumPy's

    def __init__(self, n: int, settings: Settings, steps_held: int = 2) -> None:
        """`steps_held` is how many steps' arrays the caller needs memory for."""
        rules = cast(Rules, settings.rules)
        self.encoder = make_encoder(settings.encoder)
        self.layout = self.encoder.layout if isinstance(self.encoder, BuiltInEncoder) else None
        if self.layout is None:  # a user's encoder that does not fit should fail at once
            self.encoder(Views.of([Game(rules, settings.episode, seed=0).view()]))
        self._format = StepFormat(n, self.encoder.space)
        check_memory(n, BYTES_A_TABLE + steps_held * self._format.row_bytes)
        with compiling_beside(self._stepping_jobs):
            super().__init__(
                n,
                settings.seated,
                rules,
                settings.episode,
                threads=settings.threads,
                start=settings.endgame,
            )
        self.tables["reward"] = REWARDS.index(settings.reward)
        self.tables["dense"] = settings.dense
        self.tables["skip_forced"] = settings.skip_forced
        # Each table as its last episode ended. It has no rows until something needs them.
        self._finished = np.zeros(n if self.lineup.pools else 0, TABLE)
        self.started = False
        self._step_tables: Any = None

    def __len__(self) -> int:
        return len(self.tables)

    def _stepping_jobs(self) -> list[Job]:
        return [] if self.layout is None else stepping_jobs(self.layout, self._format.empty())

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_step_tables": None, "_can_roll_back": False}

    def dealt(self, error: type[Exception] = RuntimeError) -> Self:
        """This simulator, or `error` if it has never been reset."""
        if not self.started:
            raise error("The cards have not been dealt yet: call reset() first.")
        return self

    def reset(
        self,
        seed: resets.Seeds,
        options: resets.Options,
        rows: NDArray[np.int64] | None = None,
        redeal: bool = False,
    ) -> Step:
        """Begin new episodes, at some rows or at all. What they earn waits for the first step.

        One that ends before the caller's turn is reported and dealt again, or else refused.
        """
        self.lineup.follow_pools(self.tables)
        with self.all_or_nothing():
            actions = np.full(len(self.tables), WAIT, np.int64)
            command = self._prepare(seed, options, rows)
            actions[slice(None) if rows is None else rows] = command
            self.advance(actions)
            step = self._format.zeros()
            step.scores[:] = self.tables["scores"] + self.tables["result"]
            if (ended := (actions != WAIT) & (self.tables["legal"] == 0)).any():
                if not redeal:
                    raise BadValue(f"Table {ended.argmax()}: {resets.NO_TURN}")
                self._report(np.where(ended, actions, WAIT), redeal, step[3:])
            self._show(step)
        self.started = True
        return step

    def step(self, actions: NDArray[np.int64], redeal: bool, out: Step | None = None) -> Step:
        """Apply legal cards or commands. Without `redeal`, a finished table stays as it is."""
        lineup = self.lineup
        step = self._format.empty() if out is None else self._format.checked(out)
        if lineup.pools:
            lineup.follow_pools(self.tables)
        if lineup.all_compiled and self.layout is not None:
            if self.threads == 1:
                self._step_shard(redeal, self.tables, self._finished, actions, *step)
            else:
                arrays = self.tables, self._finished, actions, *step
                in_shards(partial(self._step_shard, redeal), arrays, self.threads)
            if lineup.pools:
                self.count_results(self._finished, step.done)
            return step
        outcome = tuple(map(np.empty_like, step[3:]))  # so that a failure leaves `out` as it was
        with self.all_or_nothing():  # the same step, in parts, to call Python between them
            self.advance(actions)
            self._report(actions, redeal, outcome)
            self._show(step)
        for array, values in zip(step[3:], outcome, strict=True):
            array[:] = values
        return step

    def step_with_final_observations(self, actions: NDArray[np.int64]) -> tuple[Step, NDArray[Any]]:
        """A step that deals again, and the caller's last observations of the episodes that ended.

        These have a row for each of the caller's seats at each finished table, in that order.
        """
        if not len(self._finished):
            self._finished = np.zeros(len(self.tables), TABLE)
        with contextlib.nullcontext() if self.layout is not None else self.all_or_nothing():
            step = self.step(actions, redeal=True)
            if not len(rows := np.flatnonzero(step.done)):
                return step, step.observation[:0]
            seats = self.lineup.callers_seats
            ended = np.repeat(rows, len(seats)), np.tile(seats, len(rows))
            return step, self.encoder(views_at(self._finished, self.rules, *ended))

    def encode(self, encoder: CriticEncoder) -> NDArray[Any]:
        return encoder(self.tables)

    # The vector env works through these, and so serves a `DeviceSimulator` too.

    def action_array(self, actions: Any) -> NDArray[np.int64]:
        return action_array(actions, len(self.tables))

    def legal_bitboards(self) -> NDArray[np.int64]:
        return self.tables["legal"].copy()

    def new_array(self, values: Any, dtype: Any = None) -> NDArray[Any]:
        return np.array(values, dtype)

    def to_numpy(self, values: Any) -> NDArray[Any]:
        return np.asarray(values)

    def _prepare(
        self, seed: resets.Seeds, options: resets.Options, rows: NDArray[np.int64] | None
    ) -> int:
        return resets.prepare(self.tables, self.rules, seed, options, rows, len(self.starts) > 0)

    def _step_shard(self, redeal: bool, *arrays: Any) -> None:
        arguments = *self.shared_arrays(), self.layout, redeal, *arrays
        self._step_tables = self._step_tables or specialised(step_tables, arguments)
        self._step_tables(arguments)

    def _report(self, actions: NDArray[np.int64], redeal: bool, outcome: Outcome) -> None:
        report_tables(self.tables, self._finished, actions, *outcome)
        _, _, done, _ = outcome
        if done.any():
            self.count_results(self._finished, done)
            if redeal:
                self.advance(np.where(done, NEW_EPISODE, WAIT).astype(np.int64))

    def _show(self, step: Step) -> None:
        if self.layout is not None:
            in_shards(partial(show_tables, self.layout), (self.tables, *step[:3]), self.threads)
            return
        seats = np.where(self.tables["ending"] == RUNNING, self.tables["turn"], 0)
        views = self.views(seats=seats)
        masks = views.action_mask  # before a user's encoder can touch the views
        step.observation[:] = self.encoder(views)
        step.action_mask[:], step.seat[:] = masks, seats
