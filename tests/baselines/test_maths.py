import math

import pytest
import torch

from hearts_baselines.run import maths
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.compiling import Compiler
from hearts_baselines.run.descent import Descent


def floats(rows):
    return torch.tensor(rows, dtype=torch.float32)


def seeded():
    return torch.Generator().manual_seed(0)


def one_table(rewards, values, done, decay):
    rewards, values, done = (
        floats(rewards)[:, None],
        floats(values)[:, None],
        torch.tensor(done)[:, None],
    )
    returns = maths.lambda_returns(rewards, values[:-1], values[-1], done, decay)
    return returns[:, 0].tolist()


def test_a_reward_reaches_every_seats_earlier_moves_but_not_across_an_episodes_end():
    rewards = [[0, 0, 0, 0], [3, -1, -1, -1], [0, 6, 0, 0], [0, 0, 1, 0]]
    values = [[99] * 4] * 4 + [[10, 20, 30, 40]]
    assert one_table(rewards, values, [False, False, True, False], decay=1) == [
        [3, 5, -1, -1],
        [3, 5, -1, -1],
        [0, 6, 0, 0],
        [10, 20, 31, 40],  # the new episode, which the critic finishes
    ]


@pytest.mark.parametrize(("decay", "expected"), [(0, [9, 6, 4]), (0.5, [8, 6, 4]), (1, [7, 6, 4])])
def test_decay_mixes_the_critics_values_with_what_happened(decay, expected):
    rewards, values = [[1], [2], [4]], [[50], [8], [4], [1000]]
    assert one_table(rewards, values, [False, False, True], decay) == [[x] for x in expected]


def test_seats_turn_to_the_mover_and_back():
    by_seat, movers = floats([[10, 11, 12, 13]] * 2), torch.tensor([0, 3])
    turned = maths.from_seat(by_seat, movers)
    assert turned.tolist() == [[10, 11, 12, 13], [13, 10, 11, 12]]
    assert maths.by_seat(turned, movers).tolist() == by_seat.tolist()


@pytest.mark.parametrize("illegal", [500.0, 1e12, -math.inf, math.nan])
def test_illegal_cards_get_no_probability_entropy_or_gradient(illegal):
    scores = torch.tensor([[0.0, illegal, math.log(3), -2.0], [1, 2, 3, 4]], requires_grad=True)
    log_chances = maths.mask_scores(scores, torch.tensor([[1, 0, 1, 0], [0, 1, 0, 0]]).bool())
    log_chances = log_chances.log_softmax(1)
    assert log_chances.exp()[0, [1, 3]].tolist() == [0, 0]
    assert log_chances.exp()[1].tolist() == [0, 1, 0, 0]
    entropy = maths.entropy(log_chances)
    assert entropy.tolist() == pytest.approx([math.log(4) - 0.75 * math.log(3), 0])
    entropy.sum().backward()
    assert (scores.grad != 0).tolist() == [[True, False, True, False], [False] * 4]


def test_sampling_follows_the_weights():
    weights = floats([0, 0.25, 0, 0.75, 0]).repeat(20_000, 1)
    counts = maths.sample(weights, weights > 0, seeded()).bincount(minlength=5)
    assert counts[[0, 2, 4]].tolist() == [0, 0, 0]
    assert counts[1] / 20_000 == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("chance", [math.nan, math.inf, 0])
def test_a_diverged_network_still_draws_legal_cards(chance):
    mask = torch.tensor([False, True, False, True, False]).repeat(100, 1)
    assert set(maths.sample(torch.full((100, 5), chance + 0.0), mask, seeded()).tolist()) == {1, 3}
    assert maths.draw_by_size(torch.full((5,), chance + 0.0), 3, seeded())[0].max() < 5


@pytest.mark.parametrize(
    ("ratio", "advantage", "gain", "slope"),
    [(1.1, 2, 2.2, 2.2), (1.5, 2, 2.4, 0), (1.5, -2, -3, -3), (0.5, -2, -1.6, 0), (0.5, 2, 1, 1)],
)
def test_clipping_stops_only_moves_in_the_profitable_direction(ratio, advantage, gain, slope):
    log_ratio = torch.tensor([math.log(ratio)], requires_grad=True)
    objective = maths.clipped_objective(log_ratio, torch.tensor([advantage]), clip=0.2)
    objective.backward()
    assert (objective.item(), log_ratio.grad.item()) == pytest.approx((gain, slope))


def test_rows_drawn_by_size_give_an_unbiased_mean(monkeypatch):
    """A draw takes one random number, so an even spread of those gives the expectation."""
    sizes, values = floats([100, 4, 2, 1, 0.5, 0.5]), floats([9, -3, 5, 1, 8, -2])
    numbers = iter((torch.arange(400) + 0.5) / 400)
    monkeypatch.setattr(torch.Tensor, "uniform_", lambda each, **_: each.fill_(next(numbers)))
    draws = [maths.draw_by_size(sizes, 3, seeded()) for _ in range(400)]
    shares = torch.cat([rows for rows, _ in draws]).bincount() / len(draws)
    assert shares.tolist() == pytest.approx([1, 1, 0.5, 0.25, 0.125, 0.125], abs=0.03)
    means = torch.stack([(values * weights)[rows].mean() for rows, weights in draws])
    assert means.mean().item() == pytest.approx(values.mean().item(), abs=0.03)


def test_exploration_stays_among_legal_cards():
    scores = maths.mask_scores(torch.tensor([[1.0, 900, 2.0]]), torch.tensor([[1, 0, 1]]).bool())
    assert maths.epsilon_greedy(scores, 0.2)[0].tolist() == pytest.approx([0.1, 0, 0.9])


def test_a_worse_card_lowers_only_the_movers_value():
    values, scores = torch.tensor([[5.0, 6, 7, 8]] * 2), torch.tensor([[1.0, 4.0]] * 2)
    after = maths.dueling_values(values, scores, torch.tensor([0, 1]))
    assert after.tolist() == [[2, 6, 7, 8], [5, 6, 7, 8]]


def descend(step, weight, steps):
    """Least squares with strongly correlated inputs. Returns the last loss."""
    generator = torch.Generator().manual_seed(0)
    turn = torch.linalg.qr(torch.randn(8, 8, generator=generator)).Q
    inputs = torch.randn(64, 8, generator=generator) * torch.logspace(0, -2, 8) @ turn
    targets = inputs @ torch.randn(8, 4, generator=generator)
    for _ in range(steps):
        weight.grad = None
        loss = (inputs @ weight.T - targets).square().mean()
        loss.backward()
        step()
    return loss.item()


def descent(weight, optimizer):
    return Descent([("w", weight)], optimizer, 0.01, Compiler(weight.device, Stopwatch()))


@pytest.mark.parametrize("shape", [(24, 40), (40, 24)])
def test_muon_takes_the_steps_of_pytorchs(shape):
    ours, reference = (torch.nn.Parameter(torch.zeros(shape)) for _ in range(2))
    muon, rng = descent(ours, "muon"), seeded()
    theirs = torch.optim.Muon([reference], 0.05, 0.01, adjust_lr_fn="match_rms_adamw")
    for _ in range(5):
        ours.grad = torch.randn(shape, generator=rng)
        reference.grad = ours.grad.clone()
        muon.step(0.05, {})
        theirs.step()
    assert (ours - reference).norm() < 0.03 * reference.norm()  # PyTorch's works in bf16


def test_a_weight_that_no_worker_used_stays_as_it_is():
    weight = torch.nn.Parameter(torch.ones(2, 2))
    weight.grad = torch.zeros(2, 2)
    descent(weight, "soap").step(0.05, {}, used=torch.tensor([False]))
    assert (weight == 1).all()


def test_soap_is_adamw_without_its_rotation_and_faster_with_it():
    plain, reference, rotated = (torch.nn.Parameter(torch.zeros(4, 8)) for _ in range(3))
    adam, soap = descent(plain, "adam"), descent(rotated, "soap")
    adamw = torch.optim.AdamW([reference], 0.05, (0.9, 0.99), weight_decay=0.01)
    adams_loss = descend(lambda: adam.step(0.05, {}), plain, 150)
    descend(adamw.step, reference, 150)
    torch.testing.assert_close(plain, reference, atol=1e-3, rtol=0)
    assert descend(lambda: soap.step(0.05, {}), rotated, 150) < adams_loss / 3
