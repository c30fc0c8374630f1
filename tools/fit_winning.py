"""Fit the chance of winning a match to a policy's matches against itself, or check the shipped fit.

    python -m tools.fit_winning expert-v1 --out runs/winning.safetensors
    python -m tools.fit_winning expert-v1 --seed 1

Each prints the log-loss and the calibration on matches that were not fitted on.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import click
import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.numpy import save_file

from hearts_env import Rules, make_policy
from hearts_env.arena.duplicate import play_episodes
from hearts_env.engine.cards import SEATS
from hearts_env.engine.moves import NEW_EPISODE, seed_tables
from hearts_env.engine.randomness import random_key
from hearts_env.engine.scoring import win_shares
from hearts_env.envs.simulator.simulator import Simulator
from hearts_env.game.rules import make_rules
from hearts_env.search import winning
from tools.measure_belief import calibration_error

# Each game's share of the matches. Short ones are cheap, and show the most endings.
GAMES = {
    Rules(): 0.4,
    Rules(target=50): 0.25,
    Rules(target=25): 0.2,
    Rules(target=200): 0.03,
    make_rules("omnibus"): 0.12,
}
UNITS, STEPS, BATCH, RATE, DECAY = 24, 4000, 1024, 0.01, 0.05
CUT_SHORT, LONGEST_CUT = 0.25, 8  # the share of positions that are also judged under `max_hands`


class Positions(NamedTuple):
    totals: NDArray[np.int32]  # (n, 4), between two hands
    hands_left: NDArray[np.int64]
    wins: NDArray[np.float64]  # (n, 4): each seat's share of that match


def play(policy: str, rules: Rules, matches: int, seed: int) -> NDArray[np.int32]:
    """(hands, matches, 4): the totals after each hand. A finished match repeats its last."""
    seated = dict.fromkeys(range(SEATS), make_policy(policy))
    simulator = Simulator(matches, seated, rules, "match", pause_between_hands=True)
    tables, rng_key = simulator.tables, random_key(seed, f"winning {rules}")
    seed_tables(tables, rng_key, rng_key + 1, np.arange(matches))
    hands = play_episodes(simulator, np.full(matches, NEW_EPISODE))
    return np.stack([tables["scores"] + tables["result"] for _ in hands])


def positions_of(history: NDArray[np.int32], rules: Rules, cuts: Any = None) -> Positions:
    """Those of unfinished matches. `cuts` draws a limit on the hands that follow each."""
    hand, match = np.nonzero(history.max(-1) < rules.target)
    left = rules.max_hands - hand - 1 if cuts is None else cuts(len(hand))
    last = history[np.minimum(hand + left, len(history) - 1), match]
    return Positions(history[hand, match], left, win_shares(last))


def examples(policy: str, matches: int, seed: int) -> Iterator[tuple[NDArray, NDArray]]:
    rng = np.random.default_rng(seed)
    for rules, share in GAMES.items():
        history = play(policy, rules, round(share * matches), seed)
        some = history[:, : round(CUT_SHORT * history.shape[1])]
        cut = positions_of(some, rules, lambda n: rng.integers(1, LONGEST_CUT, n))
        for totals, left, wins in (positions_of(history, rules), cut):
            yield winning.features_of(totals, left, rules), wins


def fit(policy: str, matches: int, seed: int) -> dict[str, NDArray]:
    parts = zip(*examples(policy, matches, seed), strict=True)
    features, wins = (torch.tensor(np.concatenate(each), dtype=torch.float32) for each in parts)
    torch.manual_seed(seed)
    weights = {
        "hidden": 0.3 * torch.randn(features.shape[-1] - 1, UNITS),
        "bias": torch.zeros(UNITS),
        "output": torch.zeros(UNITS),
        "lead": torch.ones(1),
    }
    learned = [each.requires_grad_() for each in weights.values()]
    optimiser = torch.optim.AdamW(learned, RATE, weight_decay=DECAY)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        rows = torch.randint(len(wins), (BATCH,))
        scores = winning.scores_of(features[rows], weights)
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(scores, wins[rows]).backward()
        optimiser.step()
    return {name: each.detach().numpy() for name, each in weights.items()}


def check(policy: str, rules: Rules, matches: int, seed: int) -> tuple[float, float]:
    """The log-loss of the winner, and the calibration error."""
    totals, _, wins = positions_of(play(policy, rules, matches, seed), rules)
    chances = winning.win_chances(totals, rules.max_hands, rules)
    return -(wins * np.log(chances)).sum(1).mean(), calibration_error(chances, wins)


@click.command(context_settings={"show_default": True})
@click.argument("policy")
@click.option("--out", type=Path, help="Fit new weights, and save them here.")
@click.option("--matches", default=24_000, help="To fit on. Each check takes a twelfth as many.")
@click.option("--seed", default=1000)
def main(policy: str, out: Path | None, matches: int, seed: int) -> None:
    torch.set_num_threads(1)
    if out:
        winning.WEIGHTS.update(fit(policy, matches, seed))
        save_file(winning.WEIGHTS, out)
    for name in ("standard", "omnibus", {"target": 30}):
        loss, error = check(policy, make_rules(name), matches // 12, seed + 1)
        click.echo(f"{name}: log-loss {loss:.3f}, calibration error {error:.1%}")


if __name__ == "__main__":
    main()
