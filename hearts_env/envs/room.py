"""Tables and their opponents: the one path by which every environment and the arena move."""

import contextlib
import warnings
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.cards import action_card
from hearts_env.engine.cards import CARDS
from hearts_env.engine.moves import WAIT
from hearts_env.engine.state import REWARDS, Records, clone
from hearts_env.envs.kernels import advance_tables, first_illegal
from hearts_env.envs.seating import compiled_lineup, python_players
from hearts_env.errors import (
    IllegalAction,
    near_match,
    one_of,
    true_or_false,
    unknown,
    whole_number,
)
from hearts_env.game import seed_episodes, start_rigged
from hearts_env.machine import MOST_THREADS, in_shards
from hearts_env.policies import Policy
from hearts_env.rules import RulesSpec, blank_tables, make_rules
from hearts_env.view import Views, objection, views_at

_OPTIONS = ("deal", "direction")


class Room:
    """Compiled bots move inside the kernel. Other opponents are asked between kernel calls."""

    def __init__(
        self,
        n: int,
        opponents: Mapping[int, Policy],
        rules: RulesSpec,
        episode: str,
        *,
        reward: str = "relative",
        dense: bool = False,
        threads: int = 1,
        skip_forced: bool = False,
        pause_between_hands: bool = False,
    ) -> None:
        self.rules = make_rules(rules)
        self.threads = whole_number("threads", threads, 1, MOST_THREADS)
        self.lineup, self.python_players = compiled_lineup(opponents), python_players(opponents)
        self.tables = blank_tables(n, self.rules, episode)
        self.tables["reward"] = REWARDS.index(one_of("reward", reward, REWARDS))
        self.tables["dense"] = true_or_false("dense", dense)
        self.tables["skip_forced"] = true_or_false("skip_forced", skip_forced)
        self.tables["pause_between_hands"] = pause_between_hands
        if dense and reward == "win":
            raise ValueError(
                "dense=True pays points trick by trick, so reward='win' cannot use it."
            )

    def rig(self, seed: int | None, options: Mapping[str, Any] | None) -> bool:
        """Apply a reset's seed and options. True if that has already begun the new episodes."""
        if not isinstance(options, Mapping | None):
            raise TypeError(f"options must be a dict, not {options!r:.40}.")
        deal, direction = _read_options(options) if options else (None, None)
        # Unseeded tables draw their luck only now, so that copies made before a reset differ.
        if seed is not None or not self.tables["deal_stream"][0]:
            seed_episodes(self.tables, seed)
        if deal is None and direction is None:
            return False
        for row in range(len(self.tables)):
            start_rigged(self.tables[row : row + 1], self.rules, deal, direction)
        return True

    def advance(self, actions: NDArray[np.int64]) -> None:
        """Apply legal cards or commands, then play the opponents until the caller is needed."""
        moves: NDArray[np.int64] | None = actions
        while moves is not None:
            in_shards(partial(advance_tables, self.lineup), (self.tables, moves), self.threads)
            moves = self._ask_python_players()

    def _ask_python_players(self) -> NDArray[np.int64] | None:
        actions = np.full(len(self.tables), WAIT)
        for policy, its_seats in self.python_players:
            rows = np.flatnonzero(its_seats[self.tables["turn"]] & (self.tables["legal"] != 0))
            if len(rows):
                actions[rows] = self._ask(policy, self.views(rows))
        return actions if (actions != WAIT).any() else None

    def _ask(self, policy: Policy, views: Views) -> NDArray[np.int64]:
        untouched = clone(views.packed)
        try:
            cards = as_actions(policy._act_on_threads(views, self.threads), len(views))
            if (row := first_illegal(untouched, cards)) >= 0:
                view = Views(untouched, self.rules)[row]
                raise IllegalAction(objection(view, action_card(int(cards[row]))))
        except IllegalAction as error:
            raise IllegalAction(f"The policy {policy.name} chose badly. {error}") from error
        return cards

    def views(self, rows: NDArray[np.int64], seats: Any = None) -> Views:
        """The views at some tables, by default of the seats to move."""
        seats = self.tables["turn"][rows] if seats is None else seats
        return views_at(self.tables, self.rules, rows, seats)

    def objection(self, row: int, action: Any) -> str:
        """Why `action` is refused at a table."""
        try:
            return objection(self.views(np.array([row]))[0], action_card(action))
        except IllegalAction as error:
            return str(error)

    @contextlib.contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Put the tables back if the block fails, as a user's policy or encoder may make it."""
        before: Records = clone(self.tables)
        try:
            yield
        except BaseException:
            self.tables = before
            raise


def _read_options(options: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in options.keys() - _OPTIONS:
        if near_match(name, _OPTIONS):
            raise ValueError(unknown("reset option", name, _OPTIONS))
        # Wrappers and PettingZoo's own tests pass options of their own.
        warnings.warn(f"{unknown('reset option', name, _OPTIONS)} It is ignored.", stacklevel=5)
    return tuple(map(options.get, _OPTIONS))


def as_actions(actions: Any, n: int) -> NDArray[np.int64]:
    """`actions` as the array that kernels expect. Their values are still to be checked."""
    try:
        array = np.asarray(actions)
    except (ValueError, TypeError) as error:
        raise IllegalAction(f"The actions are not an array of cards: {error}") from error
    if array.shape != (n,):
        raise IllegalAction(f"Expected actions of shape ({n},), one a table, not {array.shape}.")
    if array.dtype.kind in "UO":
        return np.array([action_card(action) for action in array.tolist()], np.int64)
    if array.dtype.kind not in "iu":
        raise IllegalAction(f"Actions must be integers from 0 to {CARDS - 1}, not {array.dtype}.")
    return np.array(array, np.int64)  # a copy, which nothing can change after it is checked
