"""One policy, two policies paired, or many in a round robin."""

import dataclasses
import itertools
from collections.abc import Callable, Mapping, Sequence
from typing import cast

import numpy as np

from hearts_env.arena.duplicate import Duplicate, distinct_names, other_side
from hearts_env.arena.ratings import place_of
from hearts_env.arena.recorder import Recorder
from hearts_env.arena.results import EDGE, Comparison, DealTally, Result, RoundRobin, summarise
from hearts_env.arena.resuming import already_played
from hearts_env.arena.statistics import Tally
from hearts_env.common.errors import BadType, BadValue, checks_keywords, true_or_false, whole_number
from hearts_env.common.files import FilePath
from hearts_env.engine.cards import SEATS
from hearts_env.game.endgame import Endgame, EndgameSpec, rules_for
from hearts_env.game.rules import RulesSpec
from hearts_env.policies import PolicySpec, make_policies
from hearts_env.records.record import recording

Progress = Callable[[int], object]  # told how many more deals have been played


@checks_keywords
def evaluate(
    policy: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec] = "advanced",
    deals: int = 2000,
    seats: int = 1,
    seed: int = 0,
    *,
    rules: RulesSpec | None = None,
    episode: str = "hand",
    start: EndgameSpec | None = None,
    threads: int = 1,
    record: FilePath | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Result:
    """Measure a policy's edge: its opponents' mean points a hand minus its own.

    Each deal is played once for each seating, which cancels most of the luck of the cards, and a
    deterministic policy's edge over itself is exactly 0. A deal depends only on the seed and its
    own number, never on who is seated, the batch size or the threads. No environment uses the
    arena's stream of deals, so training never meets them, even with the same seed. If you tune on
    one seed, report on another.

    Args:
        policy: The policy to measure, in any form that `make_policy` takes.
        against: The opponent, or a list with one for each other seat, clockwise from the policy.
        deals: How many deals to play.
        seats: With 1, the policy sits alone in each seat in turn. With 2, it sits North and South
            and then East and West, and each of its seats plays for itself. The two give different
            edges, so say which you used.
        seed: Decides the deals, and the draws of policies that are given by name.
        rules: A `Rules`, a preset's name, or a dict of fields. None means those of `start`, or else
            `"standard"`.
        episode: With `"match"`, each deal is a whole match, whose seatings get the same series of
            hands. The edge is then the total margin over the total number of hands.
        start: An `Endgame` or its name, of which every deal then is. It cannot be recorded.
        threads: How many threads share the work. The result does not depend on it.
        record: A file to add every hand to, as `write_records` does. Each episode is written as it
            ends, or each hand with a `TextPolicy`. Where all the players are bots or trained
            networks, hands are written deal by deal after each batch, and also when a policy raises
            or at Ctrl-C.
        resume: Whether to count the hands that `record` already holds, and play only the rest. The
            result is that of an unbroken run, so the same call can be made until it finishes, and
            again with more deals. A hand that the file repeats counts once, and a match goes on
            from its first missing hand. A checkpoint that has changed since is refused. Other
            players are known by name alone, so give each of your models its own.
        progress: A function that is told how many more deals' worth of hands are done.

    Returns:
        A `Result`.

    Raises:
        ValueError: An argument cannot be used. Also raised on resuming a file with other players,
            seats, rules or deals, or with unfinished matches of a policy with memory. The file is
            left as it was.
        IllegalAction: A policy chose an illegal card.

    Examples:
        >>> from hearts_env import evaluate
        >>> result = evaluate("beginner", against="random", deals=100)
        >>> print(result)
        beginner-v0 against random-v0: edge +... (95% interval +... to +...) over 100 duplicate ...
        >>> result.ci95[0] > 0
        True
    """
    if start is not None and record is not None:
        raise BadValue("An endgame cannot be recorded: its first tricks are not its players' own.")
    start = None if start is None else Endgame(start)
    series = Duplicate(
        deals, seats, seed, rules_for(start, rules, episode), episode, threads, start
    )
    player, *opponents = policies = make_policies([policy, *_each_seat(against, seats)], seed)
    earlier = None
    if true_or_false("resume", resume):
        if record is None:
            raise BadValue("To resume, give the file of hands as record (--record).")
        earlier = already_played(record, series, series.seatings(player, opponents))
    tally = DealTally()
    with recording(record) as write:
        recorder = Recorder(write, policies, series.rules) if write else None
        for numbers in series.batches(policies):
            played = earlier.part(numbers) if earlier else None
            tally.add(series.play(player, opponents, numbers, recorder, progress, played))
    name, *others = distinct_names(policies)
    return summarise(tally, series, name, others, policies)


@checks_keywords
def compare(
    first: PolicySpec,
    second: PolicySpec,
    against: PolicySpec | Sequence[PolicySpec] = "advanced",
    deals: int = 2000,
    seats: int = 1,
    seed: int = 0,
    *,
    rules: RulesSpec | None = None,
    episode: str = "hand",
    start: EndgameSpec | None = None,
    threads: int = 1,
    progress: Progress | None = None,
) -> Comparison:
    """Play two policies against the same opponents on the same deals, and pair the results.

    The more alike the two play, the narrower the interval of their difference is than their
    separate ones. Built-in opponents make the same random draws against both, so each result equals
    that policy's own `evaluate`. Your own policies get new keys for the second result, so one that
    draws by its key draws differently there.

    Args:
        first: A policy, in any form that `make_policy` takes.
        second: The policy to set against it.
        against: The opponent of both, or a list with one for each other seat, clockwise.
        deals: How many deals each plays.
        seats: 1 or 2. This and the arguments below mean what they do in `evaluate`.
        seed: Decides the deals.
        rules: The rules to play under.
        episode: `"hand"` or `"match"`.
        start: An endgame of which every deal is.
        threads: How many threads share the work.
        progress: A function that is told how many more deals both have played.

    Returns:
        A `Comparison`.

    Raises:
        ValueError: An argument cannot be used.
        IllegalAction: A policy chose an illegal card.

    Examples:
        >>> from hearts_env import compare
        >>> paired = compare("beginner", "random", against="beginner", deals=100)
        >>> paired.first.edge, paired.difference > 0
        (0.0, True)
    """
    start = None if start is None else Endgame(start)
    series = Duplicate(
        deals, seats, seed, rules_for(start, rules, episode), episode, threads, start
    )
    policies = make_policies([first, second, *_each_seat(against, seats)], seed)
    players, opponents = policies[:2], policies[2:]
    tallies = [DealTally() for _ in players]
    paired = Tally(2 * len(EDGE))
    tell = _halved(progress)
    for numbers in series.batches(policies):
        counts = [
            dataclasses.replace(series, repeat=repeat).play(player, opponents, numbers, None, tell)
            for repeat, player in enumerate(players)
        ]
        for tally, rows in zip(tallies, counts, strict=True):
            tally.add(rows)
        paired.add(np.hstack([rows[:, EDGE] for rows in counts]))
    names = distinct_names(policies)
    one, other = (
        summarise(tally, series, name, names[2:], [player, *opponents])
        for tally, name, player in zip(tallies, names, players, strict=False)
    )
    return Comparison(*paired.estimate((0, 1), minus=(2, 3)), one, other)


@checks_keywords
def round_robin(
    policies: Sequence[PolicySpec] | Mapping[str, PolicySpec],
    deals: int = 2000,
    seats: int = 2,
    seed: int = 0,
    *,
    rules: RulesSpec | None = None,
    episode: str = "hand",
    start: EndgameSpec | None = None,
    threads: int = 1,
    progress: Progress | None = None,
    only: Mapping[str, Mapping[str, int]] | None = None,
) -> RoundRobin:
    """Evaluate each policy against each of the others, all on the same deals.

    Args:
        policies: At least two policies, in a list or in a dict that gives them their names.
        deals: How many deals each pairing plays.
        seats: 1 or 2. This and the next six arguments mean what they do in `evaluate`.
        seed: Decides the deals.
        rules: The rules to play under.
        episode: `"hand"` or `"match"`.
        start: An endgame of which every deal is.
        threads: How many threads share the work.
        progress: A function that is told how many more deals have been played.
        only: The pairings of slow policies, which play no others. With
            `{"search": {"expert": 200}}`, `search` meets `expert` alone, on the first 200 deals. A
            bare name finds its newest version.

    Returns:
        A `RoundRobin`, which also gives ratings.

    Raises:
        ValueError: There are fewer than two policies, or a slow one meets none that plays in full.
        TypeError: A dict's keys are not text.

    Examples:
        >>> from hearts_env import round_robin
        >>> table = round_robin({"ours": "beginner", "floor": "random"}, deals=100)
        >>> table.ratings(zero="floor")["ours"].rating > 0
        True
    """
    if isinstance(policies, str) or len(policies) < 2:
        raise BadValue("A round robin needs a list or a dict of at least two policies.")
    start = None if start is None else Endgame(start)
    series = Duplicate(
        deals, seats, seed, rules_for(start, rules, episode), episode, threads, start
    )
    if isinstance(policies, Mapping):
        if not all(isinstance(name, str) for name in policies):
            raise BadType("A round robin's dict goes from names, which are text, to policies.")
        names, players = tuple(policies), make_policies(list(policies.values()), seed)
    else:
        players = make_policies(list(policies), seed)
        names = tuple(distinct_names(players))
    schedule = _schedule(names, series.deals, only or {})
    others = SEATS - series.seats
    mirrored = series.seats == 2  # then one meeting fills two cells
    meetings = [(row, column) for row, column in schedule if row > column or not mirrored]
    tell = (lambda deals: progress(2 * deals)) if progress and mirrored else progress
    cells = {}
    for repeat, (row, column) in enumerate(meetings):
        replay = dataclasses.replace(series, repeat=repeat, deals=schedule[row, column])
        ours, theirs = DealTally(), DealTally()
        for numbers in replay.batches([players[row], players[column]]):
            counts = replay.play(players[row], [players[column]] * others, numbers, None, tell)
            ours.add(counts)
            if mirrored:
                theirs.add(other_side(counts))
        both = players[row], players[column]
        cells[row, column] = summarise(ours, replay, names[row], [names[column]] * others, both)
        if mirrored:
            against = [names[row]] * others
            cells[column, row] = summarise(theirs, replay, names[column], against, both)
    places = range(len(names))
    return RoundRobin(names, tuple(tuple(cells.get((i, j)) for j in places) for i in places))


def _halved(progress: Progress | None) -> Progress:
    """For a measure that plays each deal twice."""
    spare = 0

    def tell(deals: int) -> None:
        nonlocal spare
        whole, spare = divmod(spare + deals, 2)
        if progress and whole:
            progress(whole)

    return tell


def _schedule(
    names: Sequence[str], deals: int, only: Mapping[str, Mapping[str, int]]
) -> dict[tuple[int, int], int]:
    """The deals of each cell that is played."""
    if not isinstance(only, Mapping) or not all(isinstance(m, Mapping) for m in only.values()):
        raise BadType("only must be like {'search': {'advanced': 200}}.")
    slow = {place_of("policy", name, names): only[name] for name in only}
    quick = [place for place in range(len(names)) if place not in slow]
    schedule = dict.fromkeys(itertools.permutations(quick, 2), deals)
    for row, meetings in slow.items():
        for name, its_deals in meetings.items():
            column = place_of("opponent", name, names)
            if column == row:
                raise BadValue(f"{name} cannot meet itself.")
            schedule[row, column] = schedule[column, row] = whole_number("deals", its_deals, 1)
        if not any((row, column) in schedule for column in quick):
            raise BadValue(f"To be rated, {names[row]} must meet a policy that plays in full.")
    return schedule


def _each_seat(against: PolicySpec | Sequence[PolicySpec], seats: int) -> list[PolicySpec]:
    others = SEATS - seats
    if not isinstance(against, list | tuple):
        return [cast(PolicySpec, against)] * others
    if len(against) != others:
        raise BadValue(
            f"With seats={seats}, give one opponent or {others}, one for each other seat "
            f"clockwise, not {len(against)}."
        )
    return list(against)
