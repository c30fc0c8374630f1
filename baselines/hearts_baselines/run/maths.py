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
    """The entropy of each row's chances, to which illegal cards add nothing.

    Args:
        log_probabilities: (n, 52), as `scores.log_softmax(1)` gives them.

    Returns:
        (n,), in nats.

    Examples:
        >>> import torch
        >>> from hearts_baselines import entropy
        >>> entropy(torch.tensor([[0.5, 0.5]]).log())
        tensor([0.6931])
    """
    return -(log_probabilities.softmax(-1) * log_probabilities).sum(-1)


def sample(chances: Tensor, mask: Tensor, rng: Generator) -> Tensor:
    """Draw one card a row. It is legal even if the chances are NaN, so that an update can end.

    Args:
        chances: (n, 52).
        mask: (n, 52) bool, the legal cards.
        rng: The update's generator.

    Returns:
        (n,), the cards.

    Examples:
        >>> import torch
        >>> from hearts_baselines import sample
        >>> sample(torch.tensor([[0.9, 0.1]]), torch.tensor([[False, True]]), torch.Generator())
        tensor([1])
    """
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

    As each seat has a value at each move, a reward reaches a seat's earlier decisions whoever was
    moving when it was paid.

    Args:
        rewards: (moves, tables, 4).
        values: (moves, tables, 4), from before each move.
        last_values: (tables, 4), which stand in for what was left unplayed.
        done: (moves, tables) bool, whether the move ended its episode.
        decay: λ for one move, which is `run.tables.decay`.

    Returns:
        (moves, tables, 4).

    Examples:
        >>> import torch
        >>> from hearts_baselines import lambda_returns
        >>> rewards, values = torch.ones(2, 1, 4), torch.zeros(2, 1, 4)
        >>> done = torch.tensor([[False], [True]])
        >>> lambda_returns(rewards, values, values[0], done, decay=0.5)[:, 0, 0]
        tensor([1.5000, 1.0000])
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
    """PPO's surrogate, which is to be maximised.

    Args:
        log_ratio: (n,), from `Steps.log_ratio`.
        advantage: (n,).
        clip: A chance that moves by more than this share gains nothing more.

    Returns:
        (n,).

    Examples:
        >>> import torch
        >>> from hearts_baselines import clipped_objective
        >>> clipped_objective(torch.tensor([0.0, 1.0]), torch.ones(2), clip=0.2)
        tensor([1.0000, 1.2000])
    """
    ratio = log_ratio.exp()
    return torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def anneal(start: float, end: float, progress: float) -> float:
    """A point on the straight line between two numbers.

    Args:
        start: The value at progress 0.
        end: The value at progress 1.
        progress: As `run.progress` gives it.

    Returns:
        The value at `progress`.

    Examples:
        >>> from hearts_baselines import anneal
        >>> anneal(1.0, 0.0, progress=0.25)
        0.75
    """
    return start + (end - start) * progress


def epsilon_greedy(scores: Tensor, epsilon: float) -> Tensor:
    """The chances of ε-greedy play.

    Args:
        scores: (n, 52), masked as `ActorCritic` gives them.
        epsilon: The share that is spread evenly over the legal cards. The best one gets the rest.

    Returns:
        (n, 52).

    Examples:
        >>> import torch
        >>> from hearts_baselines import epsilon_greedy
        >>> epsilon_greedy(torch.tensor([[1.0, 2.0]]), epsilon=0.5)
        tensor([[0.2500, 0.7500]])
    """
    legal = scores > ILLEGAL_SCORE
    chances = legal * (epsilon / legal.sum(1, keepdim=True))
    best = scores.argmax(1, keepdim=True)
    return chances.scatter_(1, best, chances.gather(1, best) + (1 - epsilon))


def dueling_values(values: Tensor, scores: Tensor, action: Tensor) -> Tensor:
    """The values after a card. The mover's drops by how far that card scores below the best.

    Args:
        values: (n, 4), if the best card is played, with the mover's first.
        scores: (n, 52), in the same units.
        action: (n,), the cards that were played.

    Returns:
        (n, 4).

    Examples:
        >>> import torch
        >>> from hearts_baselines import dueling_values
        >>> dueling_values(torch.zeros(1, 4), torch.tensor([[1.0, 3.0]]), torch.tensor([0]))
        tensor([[-2.,  0.,  0.,  0.]])
    """
    shortfall = scores.amax(1, keepdim=True) - scores.gather(1, action[:, None])
    return torch.cat([values[:, :1] - shortfall, values[:, 1:]], 1)
