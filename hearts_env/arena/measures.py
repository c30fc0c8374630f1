"""One policy, two policies paired, or many in a round robin."""

import dataclasses
import itertools
from collections.abc import Callable, Sequence

import numpy as np

from hearts_env.arena.duplicate import COLUMNS, Duplicate, other_side
from hearts_env.arena.results import EDGE, Comparison, Result, RoundRobin, summarise
from hearts_env.arena.statistics import Tally
from hearts_env.engine.cards import SEATS
from hearts_env.errors import checks_keywords
from hearts_env.policies import PolicySpec
from hearts_env.records.files import FilePath
from hearts_env.records.record import recording
from hearts_env.rules import RulesSpec, make_rules
from hearts_env.simulator.seating import make_policies

Progress = Callable[[int], object]  # told how many more deals have been played


@checks_keywords
def evaluate(
    policy: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec] = "advanced",
    deals: int = 2000,
    seats: int = 1,
    seed: int = 0,
    *,
    rules: RulesSpec = "standard",
    episode: str = "hand",
    threads: int = 1,
    record: FilePath | None = None,
    progress: Progress | None = None,
) -> Result:
    """Measure a policy's edge: its opponents' mean points per hand minus its own.

    Each deal is played with the policy in each seat (`seats=1`), or as North and South and then
    as East and West (`seats=2`). `against` may list a policy for each other seat, clockwise.
    Every hand played is added to the file `record`, if there is one.
    """
    series = Duplicate(deals, seats, seed, make_rules(rules), episode, threads)
    player, *opponents = make_policies([policy, *_each_seat(against, seats)], seed)
    tally = Tally(len(COLUMNS))
    with recording(record) as keep:
        for numbers in series.batches([player, *opponents]):
            tally.add(series.play(player, opponents, numbers, keep))
            if progress:
                progress(len(numbers))
    return summarise(tally, series, player, opponents)


@checks_keywords
def compare(
    first: PolicySpec,
    second: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec] = "advanced",
    deals: int = 2000,
    seats: int = 1,
    seed: int = 0,
    *,
    rules: RulesSpec = "standard",
    episode: str = "hand",
    threads: int = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Play two policies against the same opponents on the same deals, and pair the results."""
    series = Duplicate(deals, seats, seed, make_rules(rules), episode, threads)
    policies = make_policies([first, second, *_each_seat(against, seats)], seed)
    players, opponents = policies[:2], policies[2:]
    tallies, paired = [Tally(len(COLUMNS)) for _ in players], Tally(2 * len(EDGE))
    for numbers in series.batches(policies):
        counts = [
            dataclasses.replace(series, meeting=meeting).play(player, opponents, numbers)
            for meeting, player in enumerate(players)
        ]
        for tally, rows in zip(tallies, counts, strict=True):
            tally.add(rows)
        paired.add(np.hstack([rows[:, EDGE] for rows in counts]))
        if progress:
            progress(len(numbers))
    one, other = (
        summarise(tally, series, player, opponents)
        for tally, player in zip(tallies, players, strict=True)
    )
    return Comparison(*paired.estimate((0, 1), minus=(2, 3)), one, other)


@checks_keywords
def round_robin(
    policies: Sequence[PolicySpec],
    deals: int = 2000,
    seats: int = 2,
    seed: int = 0,
    *,
    rules: RulesSpec = "standard",
    episode: str = "hand",
    threads: int = 1,
    progress: Progress | None = None,
) -> RoundRobin:
    """Evaluate each policy against each of the others, all on the same deals."""
    if isinstance(policies, str) or len(policies) < 2:
        raise ValueError("A round robin needs a list of at least two policies.")
    series = Duplicate(deals, seats, seed, make_rules(rules), episode, threads)
    players = make_policies(list(policies), seed)
    places, mirrored = range(len(players)), series.seats == 2  # then one meeting fills two cells
    tallies = {cell: Tally(len(COLUMNS)) for cell in itertools.permutations(places, 2)}
    meetings = [(row, column) for row, column in tallies if row > column or not mirrored]
    others = [[player] * (SEATS - series.seats) for player in players]
    for meeting, (row, column) in enumerate(meetings):
        replay = dataclasses.replace(series, meeting=meeting)
        for numbers in series.batches([players[row], players[column]]):
            counts = replay.play(players[row], others[column], numbers)
            tallies[row, column].add(counts)
            if mirrored:
                tallies[column, row].add(other_side(counts))
            if progress:
                progress(len(numbers) * len(tallies) // len(meetings))
    cells = {
        (row, column): summarise(tally, series, players[row], others[column])
        for (row, column), tally in tallies.items()
    }
    results = tuple(tuple(cells.get((row, column)) for column in places) for row in places)
    return RoundRobin(tuple(player.name for player in players), results)


def _each_seat(against: PolicySpec | Sequence[PolicySpec], seats: int) -> list[PolicySpec]:
    others = SEATS - seats
    if not isinstance(against, list | tuple):
        return [against] * others
    if len(against) != others:
        raise ValueError(
            f"With seats={seats}, give one opponent or {others}, one for each other seat "
            f"clockwise, not {len(against)}."
        )
    return list(against)
