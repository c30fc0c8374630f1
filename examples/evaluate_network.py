"""Measure your own network: anything that maps a batch of observations to 52 scores each."""

import numpy as np

from hearts_env import evaluate, make_encoder
from hearts_env.integrations import as_policy

# One linear layer, set by hand to shed high cards that are unlikely to take the trick.
encoder = make_encoder("compact")
weights = np.zeros((*encoder.space.shape, 52), np.float32)
weights[encoder.slices["strength"]] = -np.eye(52)
bias = np.tile(np.linspace(0, 1, 13), 4)


def network(observations: np.ndarray) -> np.ndarray:  # a torch.nn.Module goes in the same way
    return observations @ weights + bias


print(evaluate(as_policy(network, encoder="compact"), against="random", seats=2))
