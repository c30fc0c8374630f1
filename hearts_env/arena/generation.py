"""Playing many distinct deals, for a data set."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hearts_env.arena.display import describe_answers
from hearts_env.arena.duplicate import distinct_names, play_episodes
from hearts_env.common.errors import BadValue, one_of, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.machine import MOST_THREADS
from hearts_env.common.notices import notice
from hearts_env.engine.cards import SEATS
from hearts_env.engine.moves import NEW_EPISODE, seed_tables
from hearts_env.engine.randomness import random_key
from hearts_env.engine.state import EPISODES
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.game.rules import RulesSpec, make_rules
from hearts_env.policies import Policy, PolicySpec, make_policies
from hearts_env.policies.text import text_policies_in
from hearts_env.records.formats import checked_players
from hearts_env.records.hands import Hands, joined, rows_of
from hearts_env.records.saving import save_hands

HANDS_A_MATCH = 10  # roughly


def generate(
    policies: Sequence[PolicySpec],
    hands: int,
    out: FilePath,
    *,
    seed: int = 0,
    rules: RulesSpec = "standard",
    episode: str = "hand",
    threads: int = 1,
    overwrite: bool = False,
    progress: Callable[[int], object] | None = None,
) -> None:
    """Write a new file of hands, played by one policy or by four from North. No deal repeats."""
    if len(policies) not in (1, SEATS):
        raise BadValue(f"Give one policy for every seat, or four from North, not {len(policies)}.")
    hands, seed = whole_number("hands", hands, 1), whole_number("seed", seed, 0)
    threads = whole_number("threads", threads, 1, MOST_THREADS)
    per_episode = HANDS_A_MATCH if one_of("episode", episode, EPISODES) == "match" else 1
    players = make_policies([*policies] * (SEATS // len(policies)), seed)
    most = threads * min(whole_number("batch_size", each.batch_size, 1) for each in players)
    # A deal depends on the seed and its number alone, in a stream that nothing else uses.
    deals, keys = random_key(seed, "generated deals"), random_key(seed, "generated keys")

    def parts() -> Iterator[Hands]:
        left, numbers = hands, itertools.count()
        while left:
            size = min(most, -(-left // per_episode))
            seated = dict(enumerate(players))
            simulator = Simulator(
                size, seated, make_rules(rules), episode, threads=threads, pause_between_hands=True
            )
            seed_tables(simulator.tables, deals, keys, np.fromiter(numbers, np.int64, size))
            part = _play(simulator, players, left)
            left -= len(part.tables)
            if progress:
                progress(len(part.tables))
            yield part

    save_hands(out, parts(), overwrite)
    for text in {*text_policies_in(players)}:
        notice(f"{text.name}: {describe_answers(text.illegal_answers, text.text_decisions)}")


def _play(simulator: Simulator, players: list[Policy], most: int) -> Hands:
    """The first hands of one episode at each table, with each episode's together."""
    names = _names(simulator, players)
    rounds, places = [], []
    for rows in play_episodes(simulator, np.full(len(simulator.tables), NEW_EPISODE, np.int64)):
        tables = simulator.tables.take(rows)
        rules = np.full(len(rows), simulator.rules, object)
        rounds.append(Hands(tables, rules, names[tables["players"]]))
        places.append(rows)
    return rows_of(joined(rounds), np.argsort(np.concatenate(places), kind="stable")[:most])


def _names(simulator: Simulator, players: list[Policy]) -> np.ndarray:
    """By place in the line-up. A pool's seat takes the name of the member that was drawn."""
    fixed = dict(zip(map(id, players), distinct_names(players), strict=True))
    names = np.full(len(simulator.lineup.bots), "", object)
    for place, member in simulator.lineup.players.items():
        names[place] = member.label or fixed[id(member.policy)]
        checked_players([names[place]] * SEATS)
    return names
