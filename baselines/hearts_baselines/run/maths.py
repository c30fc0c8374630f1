"""The learning maths that both trainers share."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

Floats = NDArray[np.float32]

# Finite, so that probability times log-probability is 0 and not NaN.
ILLEGAL_SCORE = -1e9
CAPPING_ROUNDS = 8


def mask_scores(scores: Tensor, mask: Tensor) -> Tensor:
    """Push illegal cards so low that softmax gives them exactly 0."""
    return scores.float().masked_fill(mask.logical_not(), ILLEGAL_SCORE)


def entropy(log_probabilities: Tensor) -> Tensor:
    """The entropy of each row, to which illegal cards add nothing."""
    return -(log_probabilities.softmax(-1) * log_probabilities).sum(-1)


def sample(weights: Floats, rng: np.random.Generator) -> NDArray[np.int64]:
    """Draw one column a row, in proportion to its weight, and never one of weight 0."""
    cumulative = torch.from_numpy(weights).cumsum(1, dtype=torch.float64)
    threshold = torch.from_numpy(rng.random((len(weights), 1))) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, threshold, right=True)[:, 0].numpy()


def draw_by_size(
    sizes: Floats, count: int, rng: np.random.Generator
) -> tuple[NDArray[np.int64], Floats]:
    """`count` rows, the larger more often, and weights under which their mean is unbiased."""
    for _ in range(CAPPING_ROUNDS):  # drawing a row twice would tell nothing new
        sizes = np.minimum(sizes, sizes.sum() / count)
    ends = sizes.cumsum(dtype=np.float64)
    rows = ends.searchsorted((np.arange(count) + rng.random()) / count * ends[-1])
    return rows, sizes.mean() / sizes[rows]


def lambda_returns(
    rewards: Floats, values: Floats, last_values: Floats, done: NDArray[np.bool_], decay: float
) -> Floats:
    """Undiscounted λ-returns of all four seats, at every move of every table.

    `rewards` and `values` are (moves, tables, 4), and `done` is (moves, tables). `last_values`
    stand in for what was left unplayed. As each seat has a value at each move, a reward reaches
    a seat's earlier decisions whoever was moving when it was paid.
    """
    returns = np.empty_like(rewards)
    later = next_values = last_values
    for move in reversed(range(len(rewards))):
        future = decay * later + (1 - decay) * next_values
        later = returns[move] = rewards[move] + np.where(done[move, :, None], 0, future)
        next_values = values[move]
    return returns


def win_shares(totals: NDArray[np.int32]) -> Floats:
    """The lowest of each row's totals wins, and a tie shares the win."""
    won = (totals == totals.min(1, keepdims=True)).astype(np.float32)
    return won / won.sum(1, keepdims=True)


def from_seat(by_seat: Floats, seat: NDArray[np.integer]) -> Floats:
    """Reorder the last axis from North, East, South, West to `seat`, left, across, right."""
    return np.take_along_axis(by_seat, (seat[..., None] + np.arange(4)) % 4, -1)


def by_seat(from_mover: Floats, seat: NDArray[np.integer]) -> Floats:
    """The inverse of `from_seat`."""
    return from_seat(from_mover, 4 - seat)


def clipped_objective(log_ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's surrogate, to be maximised: no gain from moving a probability by more than `clip`."""
    ratio = log_ratio.exp()
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def anneal(start: float, end: float, progress: float) -> float:
    """The straight line from `start`, at progress 0, to `end`, at 1."""
    return start + (end - start) * progress


def epsilon_greedy(scores: Tensor, epsilon: float) -> Tensor:
    """Chances that give `epsilon` evenly to the legal cards, and the rest to the best one."""
    legal = scores > ILLEGAL_SCORE
    chances = legal * (epsilon / legal.sum(1, keepdim=True))
    best = scores.argmax(1, keepdim=True)
    return chances.scatter_(1, best, chances.gather(1, best) + (1 - epsilon))


def dueling_values(values: Tensor, scores: Tensor, action: Tensor) -> Tensor:
    """(n, 4) values after `action`: the mover's drops by how far it scores below the best card."""
    shortfall = scores.amax(1, keepdim=True) - scores.gather(1, action[:, None])
    return torch.cat([values[:, :1] - shortfall, values[:, 1:]], 1)
