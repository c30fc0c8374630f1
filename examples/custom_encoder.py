"""An encoder has a `space`, and maps a batch of views to an array. Every environment takes one."""

import gymnasium
import numpy as np

from hearts_env import Tables, Views, hearts_v0


class Planes:
    """Suit-by-rank planes for a convolutional network: held, in this trick, played."""

    space = gymnasium.spaces.Box(0, 1, (3, 4, 13), np.float32)

    def __call__(self, views: Views) -> np.ndarray:
        planes = np.zeros((len(views), 3, 52), np.float32)
        for row, view in enumerate(views):
            planes[row, 0, list(view.hand)] = 1
            planes[row, 1, [card for _, card in view.trick]] = 1
            planes[row, 2, [card for _, card in view.plays]] = 1
        return planes.reshape(-1, *self.space.shape)


aec = hearts_v0.env(encoder=Planes())
aec.reset(seed=0)
print("PettingZoo:", aec.observe("player_0")["observation"].shape)

observation, _ = gymnasium.make("hearts_env:Hearts-v0", encoder=Planes()).reset(seed=0)
print("Gymnasium: ", observation["observation"].shape)

print("Tables:    ", Tables(256, seed=0, encoder=Planes()).reset().observation.shape)
