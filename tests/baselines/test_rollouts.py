import numpy as np
import pytest
import torch

from hearts_baselines.ppo import PPOConfig
from hearts_baselines.run.budget import Stopwatch
from hearts_baselines.run.maths import lambda_returns, sample
from hearts_baselines.run.rollouts import Rollout
from hearts_baselines.run.tables import TrainingTables, trial_decisions
from hearts_baselines.run.trial import checked_model
from hearts_env import Tables, make_encoder, make_policy
from hearts_env.networks.actors import make_network

NETWORKS = [("cards", "cards"), ("mlp", "compact"), ("sequence", "tokens")]
CPU = torch.device("cpu")


def collecting(network="cards", encoder="cards", opponents=None, **settings):
    config = PPOConfig(steps=1, width=16, precision="fp32", **settings)
    encoder, rng = make_encoder(encoder), torch.Generator().manual_seed(0)
    trial = trial_decisions(config, encoder)
    torch.manual_seed(0)
    model = checked_model(make_network(network, encoder.space, 16, 1), config, CPU, trial)
    tables, rollout = TrainingTables(8, config, encoder, Stopwatch()), Rollout(config, trial)
    tables.deal(opponents or {}, 5)
    assess = model.for_acting()
    for move in range(config.horizon):
        scores, values, memory = assess(decisions := tables.decisions())
        chances = scores.softmax(1)
        cards = sample(chances, decisions.action_mask, rng)
        rollout.store(move, decisions, cards, chances, values)
        rollout.rewards[move], rollout.done[move] = tables.play(cards, memory)
    last = model.assess(tables.decisions())[1]
    returns = lambda_returns(rollout.rewards, rollout.values, last, rollout.done, tables.decay)
    return model, tables, rollout.steps(returns)


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("bots", [(), (1, 2, 3)])
def test_a_seats_first_return_is_what_its_score_implies(bots, dense):
    opponents = dict.fromkeys(bots, make_policy("random"))
    _, training, rollout = collecting(
        opponents=opponents, tables=8, horizon=70, trace=1, dense=dense
    )
    tables = Tables(8, opponents=opponents, skip_forced=True)
    step, checked = tables.reset(5), 0
    first_moves = [(0, seat) for seat in step.seat]
    for move, cards in enumerate(training.played.numpy()):
        step = tables.step(cards)
        for table in np.flatnonzero(step.done):
            (began, seat), scores = first_moves[table], step.scores[table]
            implied = ((scores.sum() - scores) / 3 - scores) / 26
            if began == 0 or not dense:  # a forced first trick may be paid before a seat moves
                returns = rollout.returns[8 * began + table].numpy()
                np.testing.assert_allclose(returns, np.roll(implied, -seat), atol=1e-5)
                checked += 1
            first_moves[table] = move + 1, step.seat[table]
    assert checked >= 8


@pytest.mark.parametrize("reward", ["relative", "team"])
def test_the_win_bonus_goes_to_the_lowest_score_or_pair_once(reward):
    settings = {"tables": 8, "horizon": 70, "trace": 1, "reward": reward}
    plain, paid = (collecting(**settings, win_bonus=bonus)[2] for bonus in (0, 2))
    winners = (plain.returns[:8] - plain.returns[:8].amax(1, keepdim=True)).abs() < 1e-4
    expected = 2 * (winners / winners.sum(1, keepdim=True) - 0.25)
    torch.testing.assert_close((paid.returns - plain.returns)[:8], expected)


@pytest.mark.parametrize(("network", "encoder"), NETWORKS)
def test_only_legal_cards_have_probability_and_it_is_the_one_recorded(network, encoder):
    model, _, rollout = collecting(network, encoder, tables=8, horizon=50)
    rollout = rollout.take(torch.randperm(400)[:333])
    scores, values, _ = model(rollout.decisions, rollout.action)
    chances = scores.softmax(1)
    assert np.array_equal(chances > 0, rollout.decisions.action_mask == 1)
    torch.testing.assert_close(chances[torch.arange(333), rollout.action], rollout.probability)
    torch.testing.assert_close(values, rollout.values)


@pytest.mark.parametrize(("network", "encoder"), NETWORKS)
def test_hidden_hands_reach_the_critic_and_not_the_actor(network, encoder):
    model, _, rollout = collecting(network, encoder, tables=8, horizon=30)
    seen, turned = rollout.decisions, [0, 2, 3, 1]
    swapped = seen._replace(
        hands=seen.hands[:, turned], seat_features=seen.seat_features[:, turned]
    )
    scores, values, _ = model(seen, rollout.action)
    other_scores, other_values, _ = model(swapped, rollout.action)
    assert torch.equal(scores, other_scores)
    assert (values != other_values).any(1).all()


@pytest.mark.parametrize(("keep", "size"), [(1, 57), (0.5, 50)])
def test_minibatches_are_of_one_size_and_repeat_no_row(keep, size):
    steps = collecting(tables=8, horizon=50)[2]._replace(action=torch.arange(400))
    batches = list(steps.minibatches(PPOConfig(steps=1, minibatch=64), torch.Generator(), keep))
    assert {len(batch.action) for batch in batches} == {size}
    assert 400 * keep - len(torch.cat([batch.action for batch in batches]).unique()) in (0, 1)


def test_each_game_of_a_mix_pays_its_own_tables():
    config = PPOConfig(steps=1, tables=64, dense=False, win_bonus=2, mix={"omnibus:match": 0.25})
    training = TrainingTables(64, config, make_encoder("cards-v1"), Stopwatch())
    training.deal({}, seed=5)
    hands = Tables(48, encoder="cards-v1", skip_forced=True)
    matches = Tables(16, encoder="cards-v1", skip_forced=True, rules="omnibus", episode="match")
    steps, bonuses = [hands.reset(5), matches.reset(6)], 0
    for _ in range(900):
        shown = training.decisions()
        assert np.array_equal(shown.observation, np.concatenate([s.observation for s in steps]))
        cards = shown.action_mask.numpy().argmax(1)
        rewards, done = map(torch.Tensor.numpy, training.play(torch.from_numpy(cards), ()))
        steps = [hands.step(cards[:48]), matches.step(cards[48:])]
        assert np.array_equal(done, np.concatenate([step.done for step in steps]))
        assert np.array_equal(rewards[48:], steps[1].rewards)  # the bonus is for the run's episode
        bonuses += (rewards[:48] != steps[0].rewards).any(1).sum() - steps[0].done.sum()
    assert bonuses == 0
