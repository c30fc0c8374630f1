"""Print each belief's log-loss and calibration error, for docs/expert.md."""

import click
import numpy as np
from numpy.typing import NDArray

from hearts_env import Belief, Tables, make_policy
from hearts_env.game.view import masks_of

PLAYERS = (
    "expert-v1",
    "expert-v0",
    "advanced-v1",
    "advanced-v0",
    "intermediate",
    "beginner",
    "random",
)
BELIEFS = ("uniform", "learned", "neural", "neural-v1")
BINS, MOVES, EVERY = 10, 208, 5  # a table's moves span more than three hands


def forecasts(
    player: str, tables: int, seed: int, names: tuple[str, ...] = BELIEFS
) -> tuple[list[NDArray], NDArray[np.bool_]]:
    """Each belief's chances of each card in doubt after the pass, and the truth."""
    policy, games = make_policy(player, seed), Tables(tables, encoder="planes")
    beliefs, rows = [Belief(name) for name in names], []
    games.reset(seed)
    for move in range(MOVES):
        views = games.views()
        if move % EVERY == 0:
            playing = np.array([not view.passing for view in views])
            held = masks_of(games.bitboards()[:, 1:])
            seen = np.stack([*(belief.chances(views) for belief in beliefs), held])[:, playing]
            in_doubt = (seen[0] > 0).sum(1) > 1
            rows.append(seen.transpose(0, 1, 3, 2)[:, in_doubt])
        games.step(policy.act(views))
    *chances, held = np.concatenate(rows, axis=1)
    return chances, held == 1


def calibration_error(chances: NDArray, held: NDArray) -> float:
    """The mean gap between a chance and how often such chances came true, in tenths."""
    possible = chances > 0
    bins = np.minimum(chances[possible] * BINS, BINS - 1).astype(int)
    return abs(np.bincount(bins, (chances - held)[possible])).sum() / possible.sum()


@click.command(context_settings={"show_default": True})
@click.argument("players", nargs=-1)
@click.option("--tables", default=300)
@click.option("--seed", default=0)
def main(players: tuple[str, ...], tables: int, seed: int) -> None:
    names = " | ".join(f"`{name}`" for name in BELIEFS)
    click.echo(f"| Players | Log-loss, {names} | Calibration error, {names} |")
    click.echo("| --- " * (1 + 2 * len(BELIEFS)) + "|")
    for player in players or PLAYERS:
        chances, held = forecasts(player, tables, seed)
        losses = [f"{-np.log(each[held]).mean():.3f}" for each in chances]
        errors = [f"{calibration_error(each, held):.1%}" for each in chances]
        click.echo(f"| `{player}` | {' | '.join(losses + errors)} |")


if __name__ == "__main__":
    main()
