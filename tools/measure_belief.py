"""Print each belief's log-loss and calibration error, for docs/expert.md."""

from collections.abc import Iterable

import click
import numpy as np
from numpy.typing import NDArray

from hearts_env import Belief, Tables, View, Views, make_policy
from hearts_env.belief.resampling import CLUES_SHARE
from hearts_env.engine.cards import SEATS
from hearts_env.game.view import masks_of
from hearts_env.search.likelihood import looks_careful
from hearts_env.search.master import Master

PLAYERS = (
    "expert-v1",
    "expert-v0",
    "advanced-v1",
    "advanced-v0",
    "intermediate",
    "beginner",
    "random",
)
BELIEFS = ("uniform", "learned", "neural", "neural-v1", "master")
BINS, MOVES, EVERY = 10, 208, 5  # a table's moves span more than three hands
WORLDS = 384


class WeightedWorlds(Belief):
    """The chances in one large round of the worlds that `master` plays out, if it weighs them."""

    def __init__(self) -> None:
        super().__init__("neural-v1")
        self._master = Master()

    def chances(self, views: Iterable[View]) -> NDArray[np.float64]:
        chances = super().chances(views := Views.of(views))
        for view, its in zip(views, chances, strict=True):
            if looks_careful(view):
                games, weights = self._master._weighted_worlds(view, WORLDS, seed=0)
                held = masks_of(games.packed["hands"][:, (view.seat + np.arange(1, SEATS)) % SEATS])
                # As in the belief, so that no holder is ruled out for want of a world.
                its += (1 - CLUES_SHARE) * (np.average(held, 0, weights) - its)
        return chances


def forecasts(
    player: str, tables: int, seed: int, names: tuple[str, ...]
) -> tuple[list[NDArray], NDArray[np.bool_]]:
    """Each belief's chances of each card in doubt after the pass, and the truth."""
    policy, games = make_policy(player, seed), Tables(tables, encoder="planes")
    beliefs, rows = [WeightedWorlds() if name == "master" else Belief(name) for name in names], []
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
@click.option("--belief", "beliefs", multiple=True, type=click.Choice(BELIEFS), default=BELIEFS)
@click.option("--tables", default=300)
@click.option("--seed", default=0)
def main(players: tuple[str, ...], beliefs: tuple[str, ...], tables: int, seed: int) -> None:
    beliefs = tuple(dict.fromkeys(["uniform", *beliefs]))  # which tells the cards in doubt
    names = " | ".join(f"`{name}`" for name in beliefs)
    click.echo(f"| Players | Log-loss, {names} | Calibration error, {names} |")
    click.echo("| --- " * (1 + 2 * len(beliefs)) + "|")
    for player in players or PLAYERS:
        chances, held = forecasts(player, tables, seed, beliefs)
        losses = [f"{-np.log(each[held]).mean():.3f}" for each in chances]
        errors = [f"{calibration_error(each, held):.1%}" for each in chances]
        click.echo(f"| `{player}` | {' | '.join(losses + errors)} |")


if __name__ == "__main__":
    main()
