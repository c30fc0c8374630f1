"""Learn from a seat's clues whether it is careless, which the belief needs to know.

    python tools/fit_trust.py expert-v1 runs/carelessness.npy

The policy plays itself, but some seats play at random. It is a logistic regression, by Adagrad.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import click
import numba
import numpy as np
from numpy.typing import NDArray

from hearts_env import Tables, make_policy
from hearts_env.belief import clues
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import PASSING

TABLES, MOVES = 4096, 64  # a round is about one hand at each table
CARELESS = 0.25  # of the seats
SLIPS = 0.02  # of the other seats' cards are drawn at random, so that one slip is forgiven
RATE, FIRST_SQUARES = 0.15, 10.0


def moves(policy: str, seed: int) -> Iterator[tuple[Rows, NDArray[np.bool_]]]:
    """Views after the pass, each with whether left, across and right are careless."""
    player, rng = make_policy(policy, seed), np.random.default_rng(seed)
    drawn, tables = make_policy("random", seed), Tables(TABLES, encoder="planes")
    careless = rng.random((TABLES, SEATS)) < CARELESS
    tables.reset(seed)
    while True:
        views = tables.views()
        seats = (views.packed["seat"][:, None] + np.arange(SEATS)) % SEATS
        from_mover = np.take_along_axis(careless, seats, axis=1)
        playing = views.packed["phase"] != PASSING
        yield views[playing].packed, from_mover[playing, 1:]
        slips = from_mover[:, 0] | (rng.random(TABLES) < SLIPS)
        tables.step(np.where(slips, drawn.act(views), player.act(views)))


@numba.njit(fastmath=True)
def add_gradient(views: Rows, careless: NDArray, carelessness: NDArray, gradient: NDArray) -> float:
    """Returns the log-loss. `carelessness` is in nats."""
    found, loss = clues.scratch_clues(), 0.0
    for row in range(len(views)):
        clues.read_clues(views[row], found)
        for other in range(clues.OTHERS):
            rows = found.rows[other + 1, : found.found[other + 1]]
            error = 1 / (1 + math.exp(-carelessness[rows].sum())) - careless[row, other]
            loss -= math.log(1 - abs(error))
            for clue in rows:
                gradient[clue] += error
    return loss


@click.command(context_settings={"show_default": True})
@click.argument("policy")
@click.argument("out", type=Path)
@click.option("--hands", default=300_000)
@click.option("--seed", default=1000)
def main(policy: str, out: Path, hands: int, seed: int) -> None:
    carelessness, squares = np.zeros(clues.ROWS), np.full(clues.ROWS, FIRST_SQUARES)
    total, played = math.ceil(hands / TABLES), moves(f"{policy}:temperature=1.5", seed)
    for done in range(total):
        gradient, loss, seats = np.zeros_like(carelessness), 0.0, 0
        for _, (views, careless) in zip(range(MOVES), played, strict=False):
            gradient[:] = 0
            loss += add_gradient(views, careless, carelessness, gradient)
            seats += careless.size
            squares += gradient * gradient
            carelessness -= RATE * (1 - done / total) * gradient / np.sqrt(squares)
        click.echo(f"{(done + 1) * TABLES:,} hands: {loss / seats:.3f} nats a seat")
    np.save(out, np.rint(carelessness / math.log(clues.STEP)).clip(-127, 127).astype(np.int8))


if __name__ == "__main__":
    main()
