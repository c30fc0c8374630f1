"""The learning maths that the methods share. None of it waits for the tensors' device."""

import torch
from torch import Generator, Tensor

from hearts_env.engine.cards import SEATS

# Finite, so that probability times log-probability is 0 and not NaN.
ILLEGAL_SCORE = -1e9
LEAST_CHANCE = 1e-30
CAPPING_ROUNDS = 8


def mask_scores(scores: Tensor, mask: Tensor) -> Tensor:
    """Push illegal cards so low that softmax gives them exactly 0."""
    return torch.where(mask, scores.float(), ILLEGAL_SCORE)


def entropy(log_probabilities: Tensor) -> Tensor:
    """The entropy of each row, to which illegal cards add nothing."""
    return -(log_probabilities.softmax(-1) * log_probabilities).sum(-1)


def sample(chances: Tensor, mask: Tensor, rng: Generator) -> Tensor:
    """Draw one card a row. It is legal even if the chances are NaN, so that an update can end."""
    weights = chances.nan_to_num(0).clamp_(LEAST_CHANCE, 1).mul_(mask)
    cumulative = weights.cumsum(1, dtype=torch.float64)
    thresholds = torch.empty_like(cumulative[:, -1:]).uniform_(generator=rng) * cumulative[:, -1:]
    return torch.searchsorted(cumulative, thresholds, right=True)[:, 0]


def draw_by_size(sizes: Tensor, count: int, rng: Generator) -> tuple[Tensor, Tensor]:
    """`count` rows, the larger more often, and a weight for every row that unbiases their mean."""
    for _ in range(CAPPING_ROUNDS):  # drawing a row twice would tell nothing new
        sizes = sizes.minimum(sizes.sum() / count)
    ends = sizes.cumsum(0, dtype=torch.float64)
    points = torch.arange(count, device=sizes.device) + ends.new_empty(1).uniform_(generator=rng)
    rows = torch.searchsorted(ends, points / count * ends[-1])
    return rows.clamp_(max=len(sizes) - 1), sizes.mean() / sizes  # NaN would find no row


def lambda_returns(
    rewards: Tensor, values: Tensor, last_values: Tensor, done: Tensor, decay: float
) -> Tensor:
    """Undiscounted λ-returns of all four seats, at every move of every table.

    `rewards` and `values` are (moves, tables, 4), and `done` is (moves, tables). `last_values`
    stand in for what was left unplayed. As each seat has a value at each move, a reward reaches
    a seat's earlier decisions whoever was moving when it was paid.
    """
    goes_on = done.logical_not()[..., None].to(rewards)
    next_values = torch.cat([values[1:], last_values[None]])
    returns = rewards + (1 - decay) * goes_on * next_values
    later = last_values
    for move in reversed(range(len(rewards))):
        later = returns[move].addcmul_(goes_on[move], later, value=decay)
    return returns


def win_shares(totals: Tensor) -> Tensor:
    """The lowest of each row's totals wins, and a tie shares the win."""
    won = (totals == totals.amin(1, keepdim=True)).float()
    return won / won.sum(1, keepdim=True)


def from_seat(by_seat: Tensor, seat: Tensor) -> Tensor:
    """Reorder the last axis from North, East, South, West to `seat`, left, across, right."""
    return by_seat.gather(-1, (seat[..., None] + torch.arange(SEATS, device=seat.device)) % SEATS)


def by_seat(from_mover: Tensor, seat: Tensor) -> Tensor:
    """The inverse of `from_seat`."""
    return from_seat(from_mover, SEATS - seat)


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
