"""Playing the arena's deals once for each seating, and counting what happened."""

import dataclasses
import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.ratings import number_repeats
from hearts_env.common.errors import one_of, whole_number
from hearts_env.common.machine import MOST_THREADS
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import QUEEN_OF_SPADES, SEATS
from hearts_env.engine.moves import NEW_EPISODE, NEXT_HAND, WAIT, seed_tables
from hearts_env.engine.randomness import random_key
from hearts_env.engine.scoring import win_shares
from hearts_env.engine.state import EPISODES, HAND_OVER, HOLD, NOBODY, RUNNING
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.game.game import Hand, finished_hand
from hearts_env.game.rules import Rules
from hearts_env.policies import Policy
from hearts_env.policies.names import shipped_name
from hearts_env.policies.protocol import BuiltIn

# The columns counted for each deal, over all its seatings. MARGIN / MARGIN_UNIT is the edge.
COLUMNS = (
    MARGIN,
    MARGIN_UNIT,
    OWN_POINTS,
    HANDS,
    MOONS_SHOT,
    MOONS_CONCEDED,
    QUEENS,
    WINS,
    WIN_UNIT,
    HELD,  # hands with no pass
) = range(10)
SHARES = 12  # of a win, so that a tie among two, three or four seats is a whole number

RecordHand = Callable[[Hand, Sequence[str]], None]  # takes a hand and its players' names


@dataclasses.dataclass(frozen=True)
class Duplicate:
    """A series of deals. Each depends on the seed and its own number alone."""

    deals: int
    seats: int
    seed: int
    rules: Rules
    episode: str
    threads: int
    repeat: int = 0  # numbers the times that one measurement plays these same deals

    def __post_init__(self) -> None:
        checked = {
            "deals": whole_number("deals", self.deals, 1),
            "seats": whole_number("seats", self.seats, 1, 2),
            "seed": whole_number("seed", self.seed, 0),
            "episode": one_of("episode", self.episode, EPISODES),
            "threads": whole_number("threads", self.threads, 1, MOST_THREADS),
        }
        vars(self).update(checked)

    def batches(self, policies: Sequence[Policy]) -> Iterator[range]:
        size = self.threads * min(whole_number("batch_size", p.batch_size, 1) for p in policies)
        if self.episode == "match":
            size = max(size // 4, 1)
        return (range(start, min(start + size, self.deals)) for start in range(0, self.deals, size))

    def play(
        self,
        policy: Policy,
        opponents: Sequence[Policy],
        numbers: range,
        record: RecordHand | None = None,
    ) -> NDArray[np.int64]:
        """One row of `COLUMNS` for each deal. `opponents` sit clockwise from the policy.

        `record` is given the hands deal by deal, and also those finished before a policy raised.
        """
        counts = np.zeros((len(numbers), len(COLUMNS)), np.int64)
        finished: list[list[tuple[Hand, Sequence[str]]]] = [[] for _ in numbers]
        players = [policy, *opponents]
        names = dict(zip(map(id, players), distinct_names(players), strict=True))
        stride = SEATS // self.seats
        try:
            for first_seat in range(stride):
                own = np.arange(SEATS) % stride == first_seat
                clockwise = [(first_seat + step) % SEATS for step in range(SEATS)]
                waiting = iter(opponents)
                seated = {seat: policy if own[seat] else next(waiting) for seat in clockwise}
                by_seat = [names[id(seated[seat])] for seat in range(SEATS)]
                for tables, rows in self._hands(seated, numbers, first_seat):
                    counts[rows] += _count(tables, own)[rows]
                    for row in rows if record else ():
                        finished[row].append((finished_hand(tables[row], self.rules), by_seat))
        finally:
            if record:
                for hand, its_players in itertools.chain(*finished):
                    record(hand, its_players)
        return counts

    def _hands(
        self, seated: dict[int, Policy], numbers: range, seating: int
    ) -> Iterator[tuple[Rows, NDArray[np.int64]]]:
        """After each hand, the tables and the rows of those that finished it."""
        simulator = Simulator(
            len(numbers),
            seated,
            self.rules,
            self.episode,
            threads=self.threads,
            pause_between_hands=True,
        )
        # A user's policy is shown new keys whenever a deal is replayed, so that its memory cannot
        # carry over. Ours have none, and with the same keys their random draws stay paired.
        keys = random_key(self.seed, f"arena keys {seating}")
        tables = simulator.tables
        if self.repeat:
            simulator.key_salt = abs(random_key(self.seed, f"arena meeting {self.repeat}"))
        seed_tables(tables, random_key(self.seed, "arena deals"), keys, np.array(numbers, np.int64))
        actions = np.full(len(numbers), NEW_EPISODE, np.int64)
        for hand in itertools.count():
            try:
                simulator.advance(actions)
            finally:  # where a policy has raised, some tables may have finished all the same
                over = (tables["phase"] == HAND_OVER) & (tables["hand_index"] == hand)
                yield tables, np.flatnonzero(over)
            if not (running := tables["ending"] == RUNNING).any():
                return
            actions[:] = np.where(running, NEXT_HAND, WAIT)


def distinct_names(policies: Sequence[Policy]) -> list[str]:
    """Their names, numbered where different policies share one, as lambdas do."""
    names = {_identity(policy): policy.name for policy in policies}
    distinct = dict(zip(names, number_repeats([*names.values()]), strict=True))
    return [distinct[_identity(policy)] for policy in policies]


def _identity(policy: Policy) -> object:
    """Two copies of one shipped policy are the same player."""
    is_shipped = isinstance(policy, BuiltIn) and shipped_name(policy.name)
    return policy.name if is_shipped else id(policy)


def other_side(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    """The same rows as the opponents would count them, where each side has two seats."""
    mirror = counts.copy()
    mirror[:, MARGIN] = -counts[:, MARGIN]
    mirror[:, OWN_POINTS] += counts[:, MARGIN] // 2
    mirror[:, [MOONS_SHOT, MOONS_CONCEDED]] = counts[:, [MOONS_CONCEDED, MOONS_SHOT]]
    mirror[:, [QUEENS, WINS]] = counts[:, [HANDS, WIN_UNIT]] - counts[:, [QUEENS, WINS]]
    return mirror


def _count(tables: Rows, own: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The columns for one finished hand at each table, where the policy has the seats `own`."""
    counts = np.zeros((len(tables), len(COLUMNS)), np.int64)
    result, shooter = tables["result"], tables["shooter"]
    ours, theirs = own.sum(), (~own).sum()
    counts[:, OWN_POINTS] = result[:, own].sum(axis=1)
    counts[:, MARGIN] = ours * result[:, ~own].sum(axis=1) - theirs * counts[:, OWN_POINTS]
    counts[:, MARGIN_UNIT] = ours * theirs
    counts[:, HANDS] = 1
    counts[:, MOONS_SHOT] = (shooter != NOBODY) & own[shooter]
    counts[:, MOONS_CONCEDED] = (shooter != NOBODY) & ~own[shooter]
    counts[:, QUEENS] = (tables["taken"][:, own] & QUEEN_OF_SPADES).any(axis=1)
    shares = win_shares(tables["scores"] + result)
    ended = tables["ending"] != RUNNING
    counts[:, WINS] = ended * np.rint(SHARES * shares[:, own].sum(axis=1))
    counts[:, WIN_UNIT] = ended * SHARES
    counts[:, HELD] = tables["direction"] == HOLD
    return counts
