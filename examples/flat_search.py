"""Flat Monte Carlo search: try every legal card in the same sampled deals, and let your own
network play each of them out."""

import numpy as np

from hearts_env import Policy, Views, evaluate, make_encoder
from hearts_env.integrations import as_policy

PLAYOUTS = 500_000  # a rough budget for the whole run
WORLDS = 16  # sampled deals for each decision


class FlatSearch(Policy):
    batch_size = 64  # tables that the arena asks about at once

    def __init__(self, player: Policy, worlds: int, seed: int = 0) -> None:
        self.player, self.worlds, self.seed = player, worlds, seed

    def values(self, views: Views) -> np.ndarray:
        """(n, 52): each legal card's edge against the best card's, and NaN for the others."""
        worlds = views.sample(self.worlds, self.seed)
        asked, cards = np.nonzero(views.action_mask)
        games = worlds[(asked[:, None] * self.worlds + np.arange(self.worlds)).ravel()]
        seats = games.turn
        games.play(cards.repeat(self.worlds))
        games.playout(self.player)
        own = games.scores[np.arange(len(games)), seats]
        edges = (games.scores.sum(axis=1) - own) / 3 - own
        values = np.full((len(views), 52), np.nan)
        values[asked, cards] = edges.reshape(-1, self.worlds).mean(axis=1)
        return values - np.nanmax(values, axis=1, keepdims=True)

    def act(self, views: Views) -> np.ndarray:
        return np.nanargmax(self.values(views), axis=1)


STRENGTH, HEIGHT = make_encoder("compact").slices["strength"], np.arange(52) % 13 / 12


def network(observations: np.ndarray) -> np.ndarray:
    """Sheds high cards that are unlikely to take the trick. Put your torch.nn.Module here."""
    return HEIGHT - observations[:, STRENGTH]


if __name__ == "__main__":
    player = as_policy(network, encoder="compact")
    deals = max(2, PLAYOUTS // (300 * WORLDS))  # a deal has about 300 cards to try
    print(evaluate(FlatSearch(player, WORLDS), against=player, deals=deals, seats=2))
