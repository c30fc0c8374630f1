"""Signs that a report's figures would mislead. No user's text goes into these messages."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.evaluation import evaluate
from hearts_env.arena.report.protocol import BOTS, NETWORKS, OPPONENTS, Setup
from hearts_env.arena.statistics import over_seeds

GENERALIST = "expert-v1"  # it learned by self-play, and has met none of the other opponents
TOLERANCE = 2.0  # points a hand; docs/evaluation.md says how far from it known policies lie

Edges = Mapping[str, NDArray[np.float64]]  # for each opponent, the edge of each seed on each deal


def misleading_signs(edges: Edges, protocol: Setup, threads: int) -> Iterator[str]:
    usual = _generalists_edges(protocol, threads)
    seeds = np.hstack(list(edges.values()))
    if len({each.tobytes() for each in seeds}) < len(seeds):
        yield (
            "Some of the policies play exactly alike. They are not separate seeds, so the "
            "intervals understate the spread between training runs."
        )
    for seed in range(len(seeds)):
        if found := excesses({name: edges[name][seed] - usual[name] for name in OPPONENTS}):
            who = f"Policy {seed + 1} of the {len(seeds)}" if len(seeds) > 1 else "The policy"
            listed = ", ".join(f"{name} by {excess:.1f}" for name, excess in found.items())
            yield (
                f"{who} looks like a specialist. Its edge is higher than its other results imply "
                f"against {listed} points a hand. Judge it by the other opponents."
            )


def excesses(leads: Edges) -> dict[str, float]:
    """The opponents against which a policy's lead on the generalist is far above its others.

    Strength alone moves every lead alike. The bots share their blind spots, so a trick that beats
    one beats them all, and "elsewhere" is the networks. The bots count too for a policy that is
    ahead against a network; one that is behind may just be confused by the bots' ways.
    """
    found = {}
    for opponent, lead in leads.items():
        elsewhere = OPPONENTS if opponent not in BOTS and lead.mean() > 0 else NETWORKS
        implied = np.mean([leads[other] for other in elsewhere if other != opponent], axis=0)
        excess, margin = over_seeds((lead - implied)[None])
        if excess - margin > TOLERANCE:
            found[opponent] = excess
    return found


@functools.lru_cache(maxsize=4)
def _generalists_edges(protocol: Setup, threads: int) -> Edges:
    """Played afresh and not stored, so that they hold for any rules, deals and seed."""
    series = protocol.deals, protocol.seats, protocol.seed
    edges = {GENERALIST: np.zeros(protocol.deals)}
    for opponent in (each for each in OPPONENTS if each != GENERALIST):
        result = evaluate(GENERALIST, opponent, *series, rules=protocol.rules, threads=threads)
        edges[opponent] = result.per_deal
    return edges
