"""Fit the constants by which `master` weighs its worlds, and print what they gain at each table.

    python -m tools.fit_likelihood

The constants make the true deal likely among worlds from the belief. The last of the default tables
plays carefully and unlike the network, which teaches them when to leave the weights even.
"""

import click
import numpy as np
import torch
from numpy.typing import NDArray

from hearts_env import Belief, Games, Tables, make_policy
from hearts_env.policies.registry import load_shipped
from hearts_env.search import likelihood
from hearts_env.search.worlds import redraw_hidden_passes

PLAYERS = "expert-v1", "expert-v1:temperature=1.5", "expert-v0", "advanced-v0"
WORLDS, MOVES, KEPT = 64, 208, 0.03


def examples(player: str, tables: int, seed: int) -> NDArray[np.float64]:
    """(positions, 1 + WORLDS, 3): the evidence for the true deal, and then for sampled ones."""
    network = load_shipped("expert-v1", seed, likelihood.TEMPERATURE)
    policy, belief, rng = (
        make_policy(player, seed),
        Belief("neural-v1"),
        np.random.default_rng(seed),
    )
    playing, found = Tables(tables, encoder="planes"), []
    playing.reset(seed)
    for _ in range(MOVES):
        views = playing.views()
        for row in np.flatnonzero(rng.random(tables) < KEPT).tolist():
            if likelihood.looks_careful(view := views[row]):
                games = Games.of([playing.games()[row], *belief.sample([view], WORLDS, seed)])
                redraw_hidden_passes(view.seat, games.packed)  # or true passes would give it away
                found.append(likelihood.evidence(network, view, games))
        playing.step(policy.act(views))
    return np.reshape(found, (-1, 1 + WORLDS, len(likelihood.COEFFICIENTS)))


def nats_gained(evidence: NDArray[np.float64], coefficients: torch.Tensor) -> torch.Tensor:
    logs = torch.nn.functional.softplus(torch.tensor(evidence) @ coefficients)
    return logs.log_softmax(1)[:, 0].mean() + np.log(1 + WORLDS)


@click.command(context_settings={"show_default": True})
@click.argument("players", nargs=-1)
@click.option("--tables", default=100)
@click.option("--seed", default=777)
def main(players: tuple[str, ...], tables: int, seed: int) -> None:
    found = {player: examples(player, tables, seed) for player in players or PLAYERS}
    shipped = torch.tensor(likelihood.COEFFICIENTS)
    fitted = shipped.clone().requires_grad_()
    optimiser = torch.optim.Adam([fitted], 0.02)
    for _ in range(500):
        optimiser.zero_grad()
        (-torch.stack([nats_gained(each, fitted) for each in found.values()]).sum()).backward()
        optimiser.step()
    click.echo(f"Coefficients: {fitted.detach().numpy().round(2)}")
    for player, each in found.items():
        new, old = (nats_gained(each, constants).item() for constants in (fitted, shipped))
        click.echo(f"{player}: {new:+.2f} nats, and {old:+.2f} with the shipped coefficients")


if __name__ == "__main__":
    main()
