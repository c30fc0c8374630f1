"""Signs that a report's figures would mislead. No user's text goes into these messages."""

import functools
from collections.abc import Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from hearts_env.arena.evaluation import evaluate
from hearts_env.arena.report.protocol import BOTS, NETWORKS, RUNGS, Protocol
from hearts_env.arena.statistics import over_seeds

GENERALIST = "expert-v1"  # it learned by self-play, and has met none of the other rungs
TOLERANCE = 2.0  # points a hand; docs/evaluation.md says how far from it known policies lie

Edges = Mapping[str, NDArray[np.float64]]  # for each rung, the edge of each seed on each deal


def cautions(edges: Edges, protocol: Protocol, threads: int) -> Iterator[str]:
    usual, seeds = _generalists_edges(protocol, threads), np.hstack(list(edges.values()))
    if len({each.tobytes() for each in seeds}) < len(seeds):
        yield (
            "Some of the policies play exactly alike. They are not separate seeds, so the "
            "intervals understate the spread between training runs."
        )
    for seed in range(len(seeds)):
        if found := excesses({rung: edges[rung][seed] - usual[rung] for rung in RUNGS}):
            who = f"Policy {seed + 1} of the {len(seeds)}" if len(seeds) > 1 else "The policy"
            listed = ", ".join(f"{rung} by {excess:.1f}" for rung, excess in found.items())
            yield (
                f"{who} looks like a specialist. Its edge is higher than its other results imply "
                f"against {listed} points a hand. Judge it by the other opponents."
            )


def excesses(leads: Edges) -> dict[str, float]:
    """The rungs where a policy's lead on the generalist is clearly far above its lead elsewhere.

    Strength alone moves every lead alike. The bots share their blind spots, so a trick that beats
    one beats them all, and "elsewhere" is the networks. The bots count too for a policy that is
    ahead against a network; one that is behind may just be confused by the bots' ways.
    """
    found = {}
    for rung, lead in leads.items():
        elsewhere = RUNGS if rung not in BOTS and lead.mean() > 0 else NETWORKS
        implied = np.mean([leads[other] for other in elsewhere if other != rung], axis=0)
        excess, margin = over_seeds((lead - implied)[None])
        if excess - margin > TOLERANCE:
            found[rung] = excess
    return found


@functools.lru_cache(maxsize=4)
def _generalists_edges(protocol: Protocol, threads: int) -> Edges:
    """Played afresh and not stored, so that they hold for any rules, deals and seed."""
    series = protocol.deals, protocol.seats, protocol.seed
    edges = {GENERALIST: np.zeros(protocol.deals)}
    for rung in (rung for rung in RUNGS if rung != GENERALIST):
        result = evaluate(GENERALIST, rung, *series, rules=protocol.rules, threads=threads)
        edges[rung] = result.per_deal
    return edges
