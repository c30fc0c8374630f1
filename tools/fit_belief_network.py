"""Learn the neural belief's weights from a policy's play against itself.

    python -m tools.fit_belief_network expert-v1 runs/neural-belief.npy

The network learns, by AdamW, to pick the true deal from among others that the clues suggest.
"""

import itertools
import math
from pathlib import Path
from typing import Any

import click
import numba
import numpy as np
import torch
from numpy.typing import NDArray

from hearts_env.belief import clues, deals, events
from hearts_env.belief import network as net
from hearts_env.belief.events import GAINS, HELD
from hearts_env.belief.network import UNITS, Scorer
from hearts_env.belief.resampling import draw_candidates
from hearts_env.compiler.intrinsics import add_up, lowest, scratch
from hearts_env.compiler.memory import CACHE_LINE, Rows
from hearts_env.engine.cards import without_lowest
from hearts_env.engine.randomness import fold_in, pick_fraction
from tools.fit_belief import TABLES, rounds

TEMPERATURES = 1.5, 3.0  # so that it also reads players who are only somewhat like this one
KEPT, SLIPS = 0.2, 0.01
BATCH, CANDIDATES = 1024, 12
RATE, WARM_UP, DECAY, FIRST_SPREAD, FIRST_GAINS = 0.004, 100, 0.02, 0.1, 0.02
SMALL_ERROR = 0.04  # a candidate with less is skipped, or now and then counted as this much
_scratch_row = scratch(net.ROW, CACHE_LINE)
_OPTIONS: dict[str, Any] = {"fastmath": True, "error_model": "numpy", "_nrt": False}
compiled = numba.njit(**_OPTIONS)


@compiled
def add_to_cards(cards: int, change: NDArray, gradient: Rows) -> None:
    while cards:
        row, cards = gradient[HELD + lowest(cards)].units, without_lowest(cards)
        add_up((row, change), row)


@compiled
def add_deal(
    scorer: Scorer,
    hands: NDArray,
    error: np.float32,
    network: Rows,
    gradient: Rows,
    sums: Scorer,
) -> None:
    """`sums` gathers the gradients of the scorer's own biases and gains."""
    inputs, change = scorer.inputs.units, _scratch_row().units
    net.sum_held(scorer, hands, network)
    net.sum_held(sums, (0, 0, 0), network)
    for at in range(scorer.history.length):
        event = scorer.history.events[at]
        gains, to_gains = scorer.gains[at].units, sums.gains[at].units
        rows = events.hand_rows(event, hands[event.other])
        net.sum_inputs(scorer, at, rows, network, inputs)
        for unit in range(UNITS):
            live = error if inputs[unit] > 0 else np.float32(0)
            change[unit] = live * gains[unit]
            to_gains[unit] += live * inputs[unit]
        for total in (sums.biases[at].units, sums.held[event.other].units):
            add_up((total, change), total)
        for row in rows:
            add_up((gradient[row].units, change), gradient[row].units)
    for other in range(clues.OTHERS):
        add_to_cards(hands[other], sums.held[other].units, gradient)


@compiled
def add_gradient(
    views: Rows, hands: NDArray, table: NDArray, network: Rows, gradient: Rows, rng_key: int
) -> float:
    """Returns the nats that the network gains over the clues, on the true deals together."""
    found, ways, gained = clues.scratch_clues(), deals.scratch_ways(), 0.0
    scorer, sums = net.scratch_scorer(), net.scratch_scorer()
    for row in range(len(views)):
        view, draws = views[row], fold_in(rng_key, row)
        clues.weigh_cards(view, table, found)
        deals.count_ways(found, ways)
        net.read_view(view, network, scorer)
        draw_candidates(view, found, ways, draws, scorer.hands[1:CANDIDATES])
        scorer.hands[0, 0], scorer.hands[0, 1], scorer.hands[0, 2] = hands[row]
        net.score_candidates(scorer, CANDIDATES, network)
        gained += math.log(scorer.chances[0] * CANDIDATES)
        for at in range(scorer.history.length):
            net.clear_row(sums.biases[at])
            net.clear_row(sums.gains[at])
        for at in range(CANDIDATES):
            error = scorer.chances[at] - (at == 0)
            if abs(error) > SMALL_ERROR * pick_fraction(fold_in(draws, -1 - at)):
                error = math.copysign(max(abs(error), SMALL_ERROR), error)
                add_deal(scorer, scorer.hands[at], np.float32(error), network, gradient, sums)
        for at in range(scorer.history.length):
            add_to_cards(scorer.history.events[at].shown, sums.biases[at].units, gradient)
            for setting in scorer.history.events[at].rows:
                bias, gain = gradient[setting].units, gradient[GAINS + setting].units
                add_up((bias, sums.biases[at].units), bias)
                add_up((gain, sums.gains[at].units), gain)
    return gained


def fit(played: list[tuple[Rows, NDArray[np.int64]]], epochs: int, seed: int) -> NDArray:
    rng = np.random.default_rng(seed)
    weights = torch.tensor(rng.normal(0, FIRST_SPREAD, (events.ROWS, UNITS)), dtype=torch.float32)
    weights[GAINS:HELD] *= FIRST_GAINS
    weights.grad = gradient = torch.zeros_like(weights)
    optimiser = torch.optim.AdamW([weights], RATE, (0.9, 0.995), 0.1, DECAY, fused=True)
    arrays = clues.LEARNED, *(each.numpy().view(net.ROW)[:, 0] for each in (weights, gradient))
    batches = [
        (views[first : first + BATCH], hands[first : first + BATCH])
        for views, hands in played
        for first in range(0, len(views) - BATCH + 1, BATCH)
    ]
    for epoch in range(epochs):
        gained = 0.0
        for step, place in enumerate(rng.permutation(len(batches)), epoch * len(batches)):
            left = 1 - step / (epochs * len(batches))
            optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP, left)
            gained += add_gradient(*batches[place], *arrays, int(rng.integers(1 << 62)))
            optimiser.step()
            gradient.zero_()
        click.echo(f"Epoch {epoch + 1}: {gained / len(batches) / BATCH:.3f} nats over the clues")
    return weights.numpy().astype(np.float16)


@click.command(context_settings={"show_default": True})
@click.argument("policy")
@click.argument("out", type=Path)
@click.option("--hands", default=775_000)
@click.option("--epochs", default=2)
@click.option("--seed", default=1000)
def main(policy: str, out: Path, hands: int, epochs: int, seed: int) -> None:
    torch.set_num_threads(1)
    players = [
        rounds(f"{policy}:temperature={temperature}", seed + place, KEPT, SLIPS)
        for place, temperature in enumerate(TEMPERATURES)
    ]
    turns = itertools.islice(itertools.cycle(players), math.ceil(hands / TABLES))
    np.save(out, fit([next(player) for player in turns], epochs, seed))


if __name__ == "__main__":
    main()
