import functools

import numpy as np
import pytest
import torch
from gymnasium.spaces import Discrete
from tianshou.algorithm import DQN, PPO
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import VectorReplayBuffer
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.torch_utils import policy_within_training_step
from torch import nn
from torch.distributions import Categorical

from hearts_env import IllegalAction, Tables
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
from hearts_env.integrations.tianshou import Actor, Critic, HeartsCollector, as_policy
from tests.docstrings import run_examples_of
from tests.integrations.audit import (
    KEYWORDS,
    Rows,
    check_plays_from_planes,
    check_seat,
    check_table,
    check_temperature,
)
from tests.integrations.mishaps import check_pool, check_retries, retried
from tests.programs import programs, run_briefly


def make_ppo(actor=Actor):
    torch.manual_seed(0)
    policy = DiscreteActorPolicy(actor=actor(nn.Linear(512, 52)), action_space=Discrete(52))
    return PPO(policy=policy, critic=Critic(nn.Linear(512, 1)), optim=AdamOptimizerFactory())


def stored(buffer):
    """Each part of the buffer, in the order in which Tianshou itself reads it."""
    indices = buffer.sample_indices(0)
    parts = indices // (buffer.maxsize // buffer.buffer_num)
    batches = [buffer[indices[parts == part]] for part in range(buffer.buffer_num)]
    return [Rows(b.obs.obs, b.obs.mask, b.act, b.rew, b.done, b.obs_next.obs) for b in batches]


def test_self_play_stores_every_seats_true_transitions():
    collector = HeartsCollector(make_ppo(), 3, seed=0, **KEYWORDS)
    stats = [collector.collect(n_step=150) for _ in range(8)]
    seats = stored(collector.buffer)
    assert min(check_table(seats[first : first + 4]) for first in (0, 4, 8)) >= 6
    assert sum(len(rows.action) for rows in seats) == collector.collect_step
    assert sum(map(check_seat, seats)) == sum(len(each.returns) for each in stats)


@pytest.mark.parametrize(("opponents", "seats"), [("advanced", 1), ({0: "random", 2: "mixed"}, 2)])
def test_play_against_bots_stores_true_transitions(opponents, seats):
    collector = HeartsCollector(make_ppo(), 3, seed=0, opponents=opponents, **KEYWORDS)
    collector.collect(n_step=300 * seats)
    hands = list(map(check_seat, stored(collector.buffer)))
    assert len(hands) == 3 * seats
    assert min(hands) >= 6


def test_episodes_are_counted_exactly_and_shared_among_seats():
    collector = HeartsCollector(make_ppo(), 2, seed=0, **KEYWORDS)
    stats = collector.collect(n_episode=11, random=True)
    seats = stored(collector.buffer)
    assert list(map(check_seat, seats)) == [2, 2, 2, 1, 1, 1, 1, 1]
    assert stats.returns.sum() == pytest.approx(sum(rows.reward.sum() for rows in seats))


def test_a_match_cut_short_is_truncated_not_terminated():
    collector = HeartsCollector(make_ppo(), 1, seed=0, episode="match", rules={"max_hands": 1})
    collector.collect(n_episode=4)
    assert (collector.buffer.truncated.sum(), collector.buffer.terminated.sum()) == (4, 0)


def test_a_q_learner_trains_and_becomes_a_policy():
    network = nn.Linear(512, 52)
    policy = DiscreteQLearningPolicy(
        model=Actor(network), action_space=Discrete(52), eps_training=0.5
    )
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory())
    collector = HeartsCollector(dqn, 2, seed=0, exploration_noise=True, **KEYWORDS)
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=collector,
            test_collector=HeartsCollector(dqn, 1, seed=1, opponents="random"),
            max_epochs=1,
            epoch_num_steps=300,
            collection_step_num_env_steps=100,
            update_step_num_gradient_steps_per_sample=0.05,
        )
    )
    assert check_table(stored(collector.buffer)[:4]) >= 2
    tables = Tables(64, seed=0)
    step = tables.reset()
    values = network(torch.as_tensor(step.observation)).detach().numpy()
    expected = np.where(step.action_mask, values, -np.inf).argmax(axis=1)
    assert np.array_equal(as_policy(dqn).act(tables.views()), expected)


def test_planes_are_stored_as_bytes_and_learned_from():
    network, critic = CardNetwork("planes"), Critic(ValueNetwork("planes"))
    policy = DiscreteActorPolicy(actor=Actor(network), action_space=Discrete(52))
    ppo = PPO(policy=policy, critic=critic, optim=AdamOptimizerFactory())
    collector = HeartsCollector(ppo, 2, seed=0, encoder="planes")
    collector.collect(n_step=160)
    assert collector.buffer.obs.obs.dtype == np.uint8
    with policy_within_training_step(policy):
        ppo.update(collector.buffer, batch_size=80, repeat=1)
    check_plays_from_planes(as_policy(ppo, "planes"), network)


def test_an_actor_that_ignores_masks_is_told_how_to_use_them():
    class Unmasked(Actor):
        def forward(self, obs, state=None, info=None):
            return super().forward(obs.obs)

    with pytest.raises(IllegalAction, match=r"Wrap the network in .*Actor"):
        HeartsCollector(make_ppo(Unmasked), 8, seed=0).collect(n_step=64)


def test_a_buffer_that_would_lose_steps_is_refused():
    with pytest.raises(ValueError, match=r"VectorReplayBuffer\(size, 8\)"):
        HeartsCollector(make_ppo(), 2, buffer=VectorReplayBuffer(100, 2))
    with pytest.raises(ValueError, match="would overwrite"):
        HeartsCollector(make_ppo(), 2, buffer=VectorReplayBuffer(80, 8)).collect(n_step=100)


def test_a_model_that_does_not_fit_says_both_shapes():
    with pytest.raises(ValueError, match=r"shape \(512,\), but the encoder gives \(76,\)"):
        as_policy(make_ppo(), "tokens")


class Softmax(Actor):
    def forward(self, obs, state=None, info=None):
        return super().forward(obs)[0].softmax(-1), None


@pytest.mark.parametrize(("actor", "options"), [(Actor, {}), (Softmax, {"dist_fn": Categorical})])
def test_a_policy_draws_at_a_temperature(actor, options):
    torch.manual_seed(0)
    network = nn.Linear(512, 52)
    policy = DiscreteActorPolicy(actor=actor(network), action_space=Discrete(52), **options)
    check_temperature(functools.partial(as_policy, policy), lambda x: network(torch.tensor(x)))


def test_a_collection_that_raises_loses_nothing():
    def play(arm, **keywords):
        ppo = make_ppo()
        ppo.policy.deterministic_eval = True
        collector = HeartsCollector(ppo, 3, seed=0, **keywords)
        arm()
        while collector.collect_step < 150:
            retried(lambda: collector.collect(n_step=150 - collector.collect_step))
        return stored(collector.buffer), collector.collect_episode

    check_retries(play)


def test_a_pool_is_followed():
    make = functools.partial(HeartsCollector, make_ppo(), 4)
    check_pool(make, lambda collector: collector.collect(n_step=64))


def test_a_bare_module_is_sent_to_the_general_as_policy():
    with pytest.raises(TypeError, match=r"use hearts_env\.integrations\.as_policy"):
        as_policy(torch.nn.Linear(512, 52))


@pytest.mark.parametrize("source", list(programs("tianshou")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)


def test_the_docstrings_examples_run(tmp_path):
    run_examples_of("tianshou", tmp_path)
