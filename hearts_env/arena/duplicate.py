"""Playing the arena's deals once for each seating, and counting what happened."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hearts_env.arena.ratings import number_repeats
from hearts_env.arena.recorder import Recorder
from hearts_env.common.errors import one_of, whole_number
from hearts_env.common.machine import MOST_THREADS
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import QUEEN_OF_SPADES, SEATS
from hearts_env.engine.moves import NEW_EPISODE, NEXT_HAND, WAIT, seed_tables
from hearts_env.engine.randomness import random_key
from hearts_env.engine.scoring import win_shares
from hearts_env.engine.state import EPISODES, HAND_OVER, HOLD, NOBODY, RUNNING
from hearts_env.envs.simulator.kernels import TAKE_SEATS
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.game.endgame import Endgame
from hearts_env.game.rules import Rules
from hearts_env.policies import Policy
from hearts_env.policies.names import shipped_name
from hearts_env.policies.protocol import BuiltIn, has_hooks
from hearts_env.policies.text import TextPolicy, text_policies_in
from hearts_env.policies.waiting import Task, interleave
from hearts_env.records.replaying import play_moves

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
    TEXT_DECISIONS,  # asked of text policies, on either side
    ILLEGAL_ANSWERS,  # those of them that fell to a random card
) = range(12)
ANSWERS = [TEXT_DECISIONS, ILLEGAL_ANSWERS]
SHARES = 12  # of a win, so that a tie among two, three or four seats is a whole number


class Seating(NamedTuple):
    number: int
    own: NDArray[np.bool_]  # the measured policy's seats
    policies: dict[int, Policy]  # by seat
    names: tuple[str, ...]


Finish = Callable[[Seating, NDArray[np.int64], Rows], None]  # takes deals' rows, and their tables


@dataclasses.dataclass
class Played:
    """How far each seating of some deals has been played, and what has been counted."""

    counts: NDArray[np.int64]  # (deals, COLUMNS)
    hands: NDArray[np.int64]  # (deals, seatings)
    totals: NDArray[np.int64]  # (deals, seatings, seats)
    over: NDArray[np.bool_]  # (deals, seatings)

    @classmethod
    def nothing(cls, deals: int, seatings: int) -> "Played":
        return cls(
            counts=np.zeros((deals, len(COLUMNS)), np.int64),
            hands=np.zeros((deals, seatings), np.int64),
            totals=np.zeros((deals, seatings, SEATS), np.int64),
            over=np.zeros((deals, seatings), np.bool_),
        )

    def part(self, numbers: range) -> "Played":
        return Played(*(array[numbers.start : numbers.stop] for array in vars(self).values()))

    def add(self, seating: Seating, rows: ArrayLike, tables: Rows, answers: ArrayLike) -> None:
        """Count one more finished hand of each of these deals."""
        counts = _count(tables, seating.own)
        counts[:, ANSWERS] = answers
        places = np.asarray(rows), seating.number
        self.counts[places[0]] += counts
        self.hands[places] += 1
        self.totals[places] += tables["result"]
        self.over[places] = tables["ending"] != RUNNING


@dataclasses.dataclass(frozen=True)
class Duplicate:
    """A series of deals. Each depends on the seed and its own number alone."""

    deals: int
    seats: int
    seed: int
    rules: Rules
    episode: str
    threads: int
    start: Endgame | None = None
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
        if _concurrency(policies):
            size = Policy.batch_size  # only a few of them are in play at once
        return (range(start, min(start + size, self.deals)) for start in range(0, self.deals, size))

    def seatings(self, policy: Policy, opponents: Sequence[Policy]) -> list[Seating]:
        """`opponents` sit clockwise from the policy."""
        players = [policy, *opponents]
        names = dict(zip(map(id, players), distinct_names(players), strict=True))
        stride = SEATS // self.seats
        seatings = []
        for first_seat in range(stride):
            own = np.arange(SEATS) % stride == first_seat
            clockwise = [(first_seat + step) % SEATS for step in range(SEATS)]
            waiting = iter(opponents)
            seated = {seat: policy if own[seat] else next(waiting) for seat in clockwise}
            by_seat = tuple(names[id(seated[seat])] for seat in range(SEATS))
            seatings.append(Seating(first_seat, own, seated, by_seat))
        return seatings

    def play(
        self,
        policy: Policy,
        opponents: Sequence[Policy],
        numbers: range,
        recorder: Recorder | None = None,
        progress: Callable[[int], object] | None = None,
        played: Played | None = None,
    ) -> NDArray[np.int64]:
        """One row of `COLUMNS` for each deal. What has been `played` is not played again.

        Every finished hand is recorded, even if a policy then raises. `progress` is told of each
        further deal's worth of play.
        """
        seatings = self.seatings(policy, opponents)
        played = played or Played.nothing(len(numbers), len(seatings))
        concurrency = _concurrency([policy, *opponents])
        texts = {*text_policies_in([policy, *opponents])}
        told = 0

        def tell() -> None:
            nonlocal told
            if progress and (done := int(played.over.sum()) // len(seatings)) > told:
                progress(done - told)
                told = done

        def finish(seating: Seating, rows: NDArray[np.int64], tables: Rows) -> None:
            answers = _answers_at(tables, texts)
            played.add(seating, rows, tables, answers)
            if recorder:
                for row, table, its_answers in zip(rows, tables, answers.tolist(), strict=True):
                    recorder.add((numbers[row], seating.number), seating.names, table, its_answers)
            tell()

        for text in texts:
            text.outcomes = {}
        try:
            tell()
            if concurrency:
                games = (
                    self._play_alone(seatings[seating], numbers, row, played, finish)
                    for row, seating in np.argwhere(~played.over)
                )
                interleave(games, concurrency)
            else:
                for seating in seatings:
                    self._play_together(seating, numbers, played, finish)
        finally:
            for text in texts:
                text.outcomes = None
            if recorder:
                recorder.flush()
        return played.counts

    def seed_tables(self, tables: Rows, numbers: ArrayLike, seating: int = 0) -> None:
        # A user's policy is shown new keys whenever a deal is replayed, so that its memory cannot
        # carry over. Ours keep none by key, and with the same keys their draws stay paired.
        keys = random_key(self.seed, f"arena keys {seating}")
        seed_tables(tables, random_key(self.seed, "arena deals"), keys, np.array(numbers, np.int64))

    def _play_together(
        self, seating: Seating, numbers: range, played: Played, finish: Finish
    ) -> None:
        """One seating of all the deals, as one batch of tables."""
        if len(rows := np.flatnonzero(~played.over[:, seating.number])):
            simulator, actions = self._set_up(seating, seating.policies, numbers, rows, played)
            for ended in play_episodes(simulator, actions):
                finish(seating, rows[ended], simulator.tables.take(ended))

    def _play_alone(
        self, seating: Seating, numbers: range, row: int, played: Played, finish: Finish
    ) -> Task:
        """One seating of one deal, at a table that holds up no other while it awaits an answer."""
        rows = np.array([row])
        texts = {s: p for s, p in seating.policies.items() if isinstance(p, TextPolicy)}
        others = {s: p for s, p in seating.policies.items() if s not in texts}
        simulator, actions = self._set_up(seating, others, numbers, rows, played)
        while True:
            simulator.advance(actions)
            table = simulator.tables[0]
            if table["legal"]:
                actions[0] = yield from texts[table["turn"]].decide(simulator.views()[0])
                continue
            finish(seating, rows, simulator.tables)
            if table["ending"] != RUNNING:
                return
            actions[0] = NEXT_HAND

    def _set_up(
        self,
        seating: Seating,
        policies: Mapping[int, Policy],
        numbers: range,
        rows: NDArray[np.int64],
        played: Played,
    ) -> tuple[Simulator, NDArray[np.int64]]:
        """Tables for some of the deals, and the commands that begin their first unplayed hands."""
        simulator = Simulator(
            len(rows),
            policies,
            self.rules,
            self.episode,
            threads=self.threads,
            pause_between_hands=True,
            start=self.start,
        )
        if self.repeat:
            simulator.key_salt = abs(random_key(self.seed, f"arena meeting {self.repeat}"))
        self.seed_tables(simulator.tables, numbers.start + rows, seating.number)
        hands = played.hands[rows, seating.number]
        if hands.any():  # matches that an earlier run left unfinished
            deal_hands(simulator.tables, np.where(hands, hands + 1, 0))
            simulator.tables["scores"] = played.totals[rows, seating.number]
        return simulator, np.where(hands, TAKE_SEATS, NEW_EPISODE).astype(np.int64)


def play_episodes(simulator: Simulator, actions: NDArray[np.int64]) -> Iterator[NDArray[np.int64]]:
    """Play tables that pause between hands. After each hand, the rows that have finished it."""
    tables = simulator.tables
    while (running := actions != WAIT).any():
        # Ctrl-C may come before a table has been dealt its next hand.
        expected = tables["hand_index"] + (actions == NEXT_HAND)
        try:
            simulator.advance(actions)
        finally:  # where a policy has raised, some tables may have finished all the same
            over = (tables["phase"] == HAND_OVER) & (tables["hand_index"] == expected)
            yield np.flatnonzero(running & over)
        actions = np.where(tables["ending"] == RUNNING, NEXT_HAND, WAIT).astype(np.int64)


def deal_hands(tables: Rows, hands: NDArray[np.int64]) -> None:
    """Deal each seeded table that many hands of its episode, and play none of them."""
    commands = np.where(np.arange(hands.max()) == 0, NEW_EPISODE, NEXT_HAND)
    play_moves(tables, np.where(np.arange(hands.max()) < hands[:, None], commands, WAIT))


def _concurrency(policies: Iterable[Policy]) -> int:
    """How many calls the text policies that have seats of their own can make at once."""
    texts = {policy for policy in policies if isinstance(policy, TextPolicy)}
    if any(map(has_hooks, texts)):
        return 0  # only a simulator that seats a policy calls its hooks
    return sum(text.concurrency for text in texts)


def _answers_at(tables: Rows, texts: Iterable[TextPolicy]) -> NDArray[np.int64]:
    """The `ANSWERS` of the hand that each table has just finished."""
    answers = np.zeros((len(tables), len(ANSWERS)), np.int64)
    for text in texts:
        for (row, _), key in np.ndenumerate(tables["keys"]):
            outcomes = text.outcomes.pop(key, []) if text.outcomes else []
            answers[row] += len(outcomes), sum(outcomes)
    return answers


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
