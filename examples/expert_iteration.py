"""One round of expert iteration: search with a network in the playouts, then teach the network
what the search found. Needs the `train` extra."""

import copy

import numpy as np
import torch

from hearts_env import Policy, Tables, Views, compare
from hearts_env.integrations import as_policy
from hearts_env.integrations.networks import CardNetwork

PLAYOUTS = 200_000  # a rough budget for the round
WORLDS = 2  # sampled deals for each position; training averages the noise over positions
TABLES = 256
MOVES = max(1, PLAYOUTS // (5 * WORLDS * TABLES))  # a position has about five cards to try


def search(views: Views, player: Policy, seed: int) -> np.ndarray:
    """(n, 52): the edge that each legal card led to, and zeros for the others."""
    asked, cards = np.nonzero(views.action_mask)
    games = views.sample(WORLDS, seed)[(asked[:, None] * WORLDS + np.arange(WORLDS)).ravel()]
    seats = games.turn
    games.play(cards.repeat(WORLDS))
    games.playout(player)
    own = games.scores[np.arange(len(games)), seats]
    edges = np.zeros((len(views), 52), np.float32)
    edges[asked, cards] = ((games.scores.sum(axis=1) - own) / 3 - own).reshape(-1, WORLDS).mean(1)
    return edges


def gather(player: Policy) -> list[torch.Tensor]:
    """Observations, masks and searched edges, from the player's games against itself."""
    tables, lessons = Tables(TABLES, seed=0, skip_forced=True), []
    step = tables.reset()
    for moment in range(MOVES):
        views = tables.views()
        lessons.append((step.observation, step.action_mask, search(views, player, moment)))
        step = tables.step(player.act(views))
    return [torch.from_numpy(np.concatenate(column)) for column in zip(*lessons, strict=True)]


def teach(network: torch.nn.Module, lessons: list[torch.Tensor]) -> None:
    """Raise the searched edge that the network's own probabilities would earn."""
    observations, masks, edges = lessons
    optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
    for _ in range(4):
        for rows in torch.randperm(len(edges)).split(256):
            logits = network(observations[rows]).masked_fill(masks[rows] == 0, -1e9)
            choice = torch.distributions.Categorical(logits=logits)
            gain = (choice.probs * edges[rows]).sum(dim=1) + 0.3 * choice.entropy()
            optimiser.zero_grad()
            (-gain.mean()).backward()
            optimiser.step()


if __name__ == "__main__":
    torch.manual_seed(0)
    network = CardNetwork("compact")
    before = as_policy(copy.deepcopy(network), name="before")
    teach(network, gather(as_policy(network, temperature=1)))
    result = compare(as_policy(network, name="after"), before, "beginner", deals=500, seed=1)
    print(result.second, result.first, sep="\n")
    print("The round gained {:+.2f} ({:+.2f} to {:+.2f}).".format(result.difference, *result.ci95))
