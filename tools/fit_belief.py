"""Learn the belief's table of clues from a policy's play against itself.

    python tools/fit_belief.py runs/expert-hands/policy.safetensors runs/belief.npy

It maximises the likelihood of the true deals, by Adagrad.
"""

import math
from collections.abc import Iterator
from pathlib import Path

import click
import numba
import numpy as np
from numpy.typing import NDArray

from hearts_env import Tables, make_policy
from hearts_env.belief import clues, deals
from hearts_env.compiler.intrinsics import lowest, popcount
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, RANKS, seat_after, without_lowest
from hearts_env.engine.sampling import may_hold
from hearts_env.engine.state import PASSING

TABLES, MOVES = 4096, 64  # a round is about one hand at each table
KEPT = 0.15  # of the views, since those of one hand teach much the same
SLIPS = 0.02  # of the cards are drawn at random, so that odd play is never too great a surprise
BATCH = 16384  # views
RATES, FIRST_SQUARES = (0.05, 0.06, 0.05), 40.0  # a rate for each of `sharings`


def rounds(
    policy: str, seed: int, share_kept: float, share_slipped: float
) -> Iterator[tuple[Rows, NDArray[np.int64]]]:
    """Shuffled views, each with the hands of left, across and right."""
    player, rng = make_policy(policy, seed), np.random.default_rng(seed)
    careless, tables = make_policy("random", seed), Tables(TABLES, encoder="planes")
    tables.reset(seed)
    while True:
        seen, hands = [], []
        for _ in range(MOVES):
            views = tables.views()
            kept = (rng.random(TABLES) < share_kept) & (views.packed["phase"] != PASSING)
            seen.append(views[kept].packed.tobytes())
            hands.append(tables.bitboards()[kept, 1:])
            slips = rng.random(TABLES) < share_slipped
            tables.step(np.where(slips, careless.act(views), player.act(views)))
        order = rng.permutation(sum(map(len, hands)))
        packed = np.frombuffer(b"".join(seen), views.packed.dtype)
        yield packed.take(order), np.concatenate(hands)[order]


@numba.njit(fastmath=True, error_model="numpy")
def add_gradient(views: Rows, hands: NDArray, table: NDArray, gradient: NDArray) -> float:
    """Returns the log-loss of the true deals. `table` is in nats."""
    found, ways, loss = clues.scratch_clues(), deals.scratch_ways(), 0.0
    sums, errors = np.empty(CARDS, np.float32), np.empty((clues.OTHERS, CARDS), np.float32)
    limit = clues.LIMIT * math.log(clues.STEP)
    for row in range(len(views)):
        view = views[row]
        clues.read_clues(view, found)
        errors[:] = 0
        for other in range(clues.OTHERS):
            sums[:] = 0
            for clue in found.rows[other + 1, : found.found[other + 1]]:
                for card in range(CARDS):
                    sums[card] += table[clue, card]
            left, possible = found.unplaced, may_hold(view, seat_after(view.seat, other + 1))
            for place in range(popcount(left)):
                card, left = lowest(left), without_lowest(left)
                nats, held = min(max(sums[card], -limit), limit), hands[row, other] >> card & 1
                found.weights[place, other] = math.exp(nats) * (possible >> card & 1)
                errors[other, card], loss = -held, loss - held * nats
        deals.count_ways(found, ways)
        deals.add_chances(found, ways, errors)
        loss += math.log(ways.onward[0, found.room[0] + 1, found.room[1] + 1])
        for other in range(clues.OTHERS):
            for clue in found.rows[other + 1, : found.found[other + 1]]:
                for card in range(CARDS):
                    gradient[clue, card] += errors[other, card]
    return loss


def sharings() -> list[NDArray[np.int64]]:
    """An entry of the table is a sum of parameters: its own, and two that it shares with others.

    So a lesson about one card carries over to its neighbours, and to like settings.
    """
    row, held = np.indices((clues.ROWS, CARDS))
    setting, card = np.divmod(row, CARDS)
    suit = card // RANKS
    relation = np.where(suit == held // RANKS, CARDS + RANKS + held - card, held)
    by_kind = [clues.STAGES * clues.MOONS, clues.STAKES, clues.DEPLETIONS]
    kinds = np.concatenate([np.arange(clues.KINDS).repeat(each) for each in by_kind])
    kind = np.where(setting < len(kinds), kinds[setting % len(kinds)], setting)
    keys = (row, held), (setting, suit, relation), (kind, card, held)
    return [np.ravel_multi_index(key, [part.max() + 1 for part in key]).ravel() for key in keys]


@click.command(context_settings={"show_default": True})
@click.argument("policy")
@click.argument("out", type=Path)
@click.option("--hands", default=600_000)
@click.option("--seed", default=1000)
def main(policy: str, out: Path, hands: int, seed: int) -> None:
    table, places = np.zeros((clues.ROWS, CARDS), np.float32), sharings()
    squares = [np.full(each.max() + 1, FIRST_SQUARES) for each in places]
    total = math.ceil(hands / TABLES)
    played = rounds(f"{policy}:temperature=1", seed, KEPT, SLIPS)
    for done, (views, hidden) in zip(range(total), played, strict=False):
        loss = 0.0
        for first in range(0, len(views), BATCH):
            gradient, batch = np.zeros_like(table), slice(first, first + BATCH)
            loss += add_gradient(views[batch], hidden[batch], table, gradient)
            for place, square, rate in zip(places, squares, RATES, strict=True):
                step = np.bincount(place, gradient.ravel())
                square += step * step
                table.ravel()[:] -= (rate * (1 - done / total) * step / np.sqrt(square))[place]
        click.echo(f"{(done + 1) * TABLES:,} hands: {loss / len(views):.3f} nats a deal")
    entries = np.rint(table / math.log(clues.STEP)).clip(-127, 127).astype(np.int8)
    np.save(out, np.pad(entries, ((0, 0), (0, clues.COLUMNS - CARDS))))


if __name__ == "__main__":
    main()
