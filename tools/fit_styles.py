"""Learn the heads by which `neural-v1` tells a seat's style of play, and reads each style.

    python -m tools.fit_styles expert-v1 runs/styles.npy

Seats are given to the policy, to `tools/habits.py` and to `random`, so that no shipped bot is
fitted on. Two heads learn each seat's style. The other two learn to pick the true deal from among
candidates, given what the first two make of the seats. The rest of the network stays as it is.
The shipped heads were fitted with `styles.DOUBT` at 0, and it was then chosen on other hands.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import torch
from numpy.typing import NDArray

from hearts_env import Tables, make_policy
from hearts_env.belief import clues, deals, events, resampling
from hearts_env.belief import network as net
from hearts_env.belief import styles as style
from hearts_env.belief.clues import OTHERS
from hearts_env.belief.events import GAINS
from hearts_env.belief.resampling import Model
from hearts_env.belief.styles import ALIKE, CAREFUL, HABITUAL, PRIOR, STYLES
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import SEATS
from hearts_env.engine.randomness import fold_in
from hearts_env.engine.state import PASSING
from tools.fit_belief_network import CANDIDATES, TEMPERATURES, compiled
from tools.habits import Habits

TABLES, MOVES = 4096, 64  # a round is about one hand at each table
KEPT = 0.1  # of the views, since those of one hand teach much the same
BATCH, RATE, WARM_UP = 512, 0.0015, 30
CAUTION = 0.6  # scales what the heads read, which keeps them safe with players of no such style

Examples = tuple[Rows, NDArray[np.int64], NDArray[np.int64]]


def rounds(policy: str, seed: int) -> Iterator[Examples]:
    """Shuffled views, each with the hands and the styles of left, across and right."""
    rng, tables, rows = (
        np.random.default_rng(seed),
        Tables(TABLES, encoder="planes"),
        np.arange(TABLES),
    )
    careless = make_policy("random", seed)
    while True:
        careful = make_policy(f"{policy}:temperature={rng.choice(TEMPERATURES)}", seed)
        habits, styles = Habits(TABLES * SEATS, rng), rng.choice(STYLES, (TABLES, SEATS), p=PRIOR)
        styles = np.where(rng.random((TABLES, 1)) < ALIKE, styles[:, :1], styles)
        seen, hands, others = [], [], []
        tables.reset(int(rng.integers(1 << 32)))
        for _ in range(MOVES):
            views = tables.views()
            seats = views.packed["seat"]
            around = styles[rows[:, None], (seats[:, None] + np.arange(SEATS)) % SEATS]
            kept = (rng.random(TABLES) < KEPT) & (views.packed["phase"] != PASSING)
            seen.append(views[kept].packed.tobytes())
            hands.append(tables.bitboards()[kept, 1:])
            others.append(around[kept, 1:])
            own = around[:, 0]
            cards, cares, has_habits = careless.act(views), own == CAREFUL, own == HABITUAL
            cards[cares] = careful.act(views[cares])
            cards[has_habits] = habits.act(views[has_habits], (SEATS * rows + seats)[has_habits])
            tables.step(cards)
        order = rng.permutation(sum(map(len, hands)))
        packed = np.frombuffer(b"".join(seen), views.packed.dtype)
        yield packed.take(order), np.concatenate(hands)[order], np.concatenate(others)[order]


@compiled
def add_to_head(event: events.Event, head: int, scale: float, hidden: NDArray, to: Rows) -> None:
    for row in event.rows:
        units = to[GAINS * head + row].units
        for unit in range(net.UNITS):
            units[unit] += np.float32(scale) * hidden[unit]


@compiled
def add_hidden(scorer: net.Scorer, hands: NDArray, error: float, network: Rows, to: Rows) -> None:
    """Add each event's hidden layer in one deal, times the error, to its row of `to`."""
    inputs = scorer.inputs.units
    net.sum_held(scorer, hands, network)
    for at in range(scorer.history.length):
        event, total = scorer.history.events[at], to[at].units
        net.sum_inputs(scorer, at, events.hand_rows(event, hands[event.other]), network, inputs)
        for unit in range(net.UNITS):
            total[unit] += np.float32(error) * max(inputs[unit], net.ZERO)


@compiled
def add_gradient(
    examples: Examples, model: Model, gradient: Rows, rng_key: int
) -> tuple[float, float]:
    """Returns the log-loss of the styles, and the nats gained over the clues on the true deals."""
    views, hands, truth = examples
    found, ways, styles = clues.scratch_clues(), deals.scratch_ways(), style.scratch_styles()
    scorer, sums, loss, gained = net.scratch_scorer(), net.scratch_scorer(), 0.0, 0.0
    shown, missed, chances = sums.biases, sums.gains, styles.chances
    for row in range(len(views)):
        resampling.prepare(views[row], model, found, ways, scorer)
        style.read_styles(scorer, model.network, model.heads, styles)
        for at in range(scorer.history.length):
            net.clear_row(shown[at])
            net.clear_row(missed[at])
        scorer.hands[0, 0] = scorer.hands[0, 1] = scorer.hands[0, 2] = 0
        add_hidden(scorer, scorer.hands[0], 1.0, model.network, shown)
        scorer.hands[0, 0], scorer.hands[0, 1], scorer.hands[0, 2] = hands[row]
        draws = fold_in(rng_key, row)
        resampling.draw_candidates(views[row], found, ways, draws, scorer.hands[1:CANDIDATES])
        net.score_candidates(scorer, CANDIDATES, model.network)
        gained += math.log(scorer.chances[0] * CANDIDATES)
        for at in range(CANDIDATES):
            error = scorer.chances[at] - (at == 0)
            add_hidden(scorer, scorer.hands[at], error, model.network, missed)
        for at in range(scorer.history.length):
            event = scorer.history.events[at]
            for each in range(HABITUAL, STYLES):
                error = styles.alone[event.other, each] - (truth[row, event.other] == each)
                add_to_head(event, style.TELLING + each, error, shown[at].units, gradient)
                chance = chances[event.other, each]
                add_to_head(event, style.READING + each, chance, missed[at].units, gradient)
        for other in range(OTHERS):
            loss -= math.log(styles.alone[other, truth[row, other]]) / OTHERS
    return loss, gained


def fit(played: Iterator[Examples], total: int, seed: int) -> NDArray[np.float16]:
    rng, weights = np.random.default_rng(seed), torch.zeros(style.HEAD_COUNT * GAINS, net.UNITS)
    weights.grad = gradient = torch.zeros_like(weights)
    optimiser = torch.optim.Adam([weights], RATE, (0.9, 0.999), 1.0, fused=True)
    heads, to = (each.numpy().view(net.ROW)[:, 0] for each in (weights, gradient))
    model, steps = Model(clues.LEARNED, net.NEURAL, heads, CANDIDATES, picks=1), 0
    for done, (views, hands, styles) in zip(range(total), played, strict=False):
        figures = np.zeros(2)
        for first in range(0, len(views), BATCH):
            steps, part = steps + 1, slice(first, first + BATCH)
            optimiser.param_groups[0]["lr"] = RATE * min(steps / WARM_UP, 1 - done / total)
            batch = views[part], hands[part], styles[part]
            figures += add_gradient(batch, model, to, int(rng.integers(1 << 62)))
            optimiser.step()
            gradient.zero_()
        loss, gained = figures / len(views)
        click.echo(f"{(done + 1) * TABLES:,} hands: {loss:.3f} a style, {gained:.3f} nats gained")
    weights[GAINS * (style.READING + HABITUAL) :] *= CAUTION
    return weights.numpy().astype(np.float16)


@click.command(context_settings={"show_default": True})
@click.argument("policy")
@click.argument("out", type=Path)
@click.option("--hands", default=200_000)
@click.option("--seed", default=1000)
def main(policy: str, out: Path, hands: int, seed: int) -> None:
    torch.set_num_threads(1)
    np.save(out, fit(rounds(policy, seed), math.ceil(hands / TABLES), seed))


if __name__ == "__main__":
    main()
