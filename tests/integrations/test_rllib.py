import collections
import functools
import os
import subprocess
import sys
import warnings

import numpy as np
import pytest
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.env.multi_agent_env_runner import MultiAgentEnvRunner

from hearts_env import Game, Tables
from hearts_env.integrations.rllib import HeartsMultiAgentEnv, as_policy, self_play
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
from tests.programs import ROOT, programs, run_briefly

pytestmark = pytest.mark.usefixtures("local_ray")


def trajectories(chunks):
    """Episode -> agent -> rows, joining the chunks into which sampling cut each episode."""
    steps = collections.defaultdict(lambda: collections.defaultdict(list))
    for chunk in chunks:
        for agent, part in chunk.agent_episodes.items():
            for t in range(len(part)):
                seen, after = part.get_observations(t), part.get_observations(t + 1)
                outcome = part.get_rewards(t), part.is_done and t == len(part) - 1
                step = seen["observations"], seen["action_mask"], part.get_actions(t), *outcome
                steps[chunk.id_][agent].append((*step, after["observations"]))
    return [
        [Rows(*zip(*steps[chunk.id_][agent], strict=True)) for agent in sorted(steps[chunk.id_])]
        for chunk in chunks
        if chunk.is_done
    ]


def deals(hands):
    return [seats[0].observation[0].tobytes() for seats in hands]


@pytest.fixture(scope="class")
def ppo(local_ray):
    config = (
        self_play(PPOConfig(), **KEYWORDS)
        .env_runners(num_env_runners=2, num_envs_per_env_runner=3)
        .training(train_batch_size_per_learner=150, minibatch_size=50, num_epochs=1, lr=1e-2)
        .debugging(seed=0)
    )
    algorithm = config.build_algo()
    yield algorithm
    algorithm.stop()


class TestWithTwoRunners:
    def test_remote_runners_hold_every_seats_true_transitions(self, ppo):
        def sample(runner):
            return [chunk for _ in range(10) for chunk in runner.sample()]

        sampled = ppo.env_runner_group.foreach_env_runner(sample, local_env_runner=False)
        hands = [seats for chunks in sampled for seats in trajectories(chunks)]
        assert len(sampled) == 2
        assert sum(map(check_table, hands)) == len(hands) >= 18
        assert len(set(deals(hands))) == len(hands)

    def test_the_policy_follows_the_learner(self, ppo):
        policy, tables = as_policy(ppo), Tables(64, seed=0)
        step = tables.reset()
        ppo.train()
        learned = ppo.learner_group._learner.module["hearts"]
        logits = learned.actor(torch.as_tensor(step.observation)).detach().numpy()
        assert logits.std() > 0
        assert np.array_equal(
            policy.act(tables.views()), np.where(step.action_mask, logits, -9).argmax(1)
        )

    def test_an_algorithm_draws_at_a_temperature(self, ppo):
        ppo.train()
        network = ppo.get_module("hearts").actor
        check_temperature(functools.partial(as_policy, ppo), lambda x: network(torch.tensor(x)))

    def test_a_model_that_does_not_fit_is_named(self, ppo):
        with pytest.raises(ValueError, match=r"shape \(512,\), but the encoder gives \(76,\)"):
            as_policy(ppo, "tokens")
        with pytest.raises(ValueError, match="The choices are: hearts"):
            as_policy(ppo, module_id="other")


def test_unseeded_tables_deal_their_own_cards_and_nothing_warns():
    config = self_play(PPOConfig(), opponents={1: "advanced"}, **KEYWORDS)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*forfeited")
        runner = MultiAgentEnvRunner(config=config.env_runners(num_envs_per_env_runner=4))
        hands = trajectories(runner.sample(num_episodes=8))
    assert len(set(deals(hands))) == len(hands) == 8
    assert [check_seat(rows) for seats in hands for rows in seats] == [1] * 24


def test_an_illegal_card_forfeits_with_a_warning():
    env = HeartsMultiAgentEnv()
    ((agent, seen),) = env.reset(seed=42, options={})[0].items()
    with pytest.warns(UserWarning, match="action_mask"):
        _, rewards, terminated, _, _ = env.step({agent: seen["action_mask"].argmin()})
    assert (rewards[agent], terminated["__all__"]) == (-2, True)


def test_a_truncated_match_tells_every_seat():
    env = HeartsMultiAgentEnv({"episode": "match", "rules": {"max_hands": 1}})
    observations, truncated = env.reset(seed=0)[0], {"__all__": False}
    while not truncated["__all__"]:
        cards = {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}
        observations, _, terminated, truncated, _ = env.step(cards)
    assert len(observations) == 4
    assert all(truncated.values())
    assert not any(terminated.values())


def test_your_own_networks_can_read_another_encoder():
    networks = {
        "actor": lambda: torch.nn.EmbeddingBag(1000, 52),
        "critic": lambda: torch.nn.EmbeddingBag(1000, 1),
    }
    config = self_play(PPOConfig(), encoder="tokens").rl_module(model_config=networks)
    runner = MultiAgentEnvRunner(config=config)
    assert runner.sample(num_episodes=1)[0].agent_steps() in (52, 64)
    view = Game(seed=0).view()
    assert as_policy(runner.module, "tokens").choose(view) in view.legal


def test_the_default_networks_learn_from_planes():
    config = self_play(PPOConfig(), encoder="planes").env_runners(num_env_runners=0)
    ppo = config.training(train_batch_size_per_learner=150, minibatch_size=50).build_algo()
    ppo.train()
    check_plays_from_planes(as_policy(ppo, "planes"), ppo.get_module("hearts").actor)
    ppo.stop()


def test_a_bad_keyword_fails_before_any_runner_starts():
    with pytest.raises(TypeError, match="Did you mean 'dense'"):
        self_play(PPOConfig(), dens=True)


def play_an_episode(env, seed=None, arm=lambda: None):
    observations, steps = env.reset(seed=seed)[0], []
    arm()
    while not (steps and steps[-1][2]["__all__"]):
        cards = {agent: seen["action_mask"].argmax() for agent, seen in observations.items()}
        steps.append(retried(env.step, cards))
        observations = steps[-1][0]
    return steps


def test_a_step_that_raises_loses_nothing():
    def play(arm, **keywords):
        return play_an_episode(HeartsMultiAgentEnv({**keywords, "episode": "match"}), 0, arm)

    check_retries(play)


def test_a_pool_is_followed():
    check_pool(lambda **keywords: HeartsMultiAgentEnv(keywords), play_an_episode)


def test_a_bare_module_is_sent_to_the_general_as_policy():
    with pytest.raises(TypeError, match=r"use hearts_env\.integrations\.as_policy"):
        as_policy(torch.nn.Linear(512, 52))


@pytest.mark.parametrize(
    ("address", "on_the_network"), [({}, False), ({"RAY_ADDRESS": "auto"}, True)]
)
def test_the_example_keeps_ray_on_loopback_unless_given_a_cluster(address, on_the_network):
    """Runs the example only as far as its first import of Ray, which starts nothing."""
    opening, found, _ = (ROOT / "examples/rllib_ppo.py").read_text("utf-8").partition("from ray")
    assert found
    ask = "from ray._private import ray_constants; print(ray_constants.ENABLE_RAY_CLUSTER)"
    bare = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")}
    said = subprocess.check_output([sys.executable, "-c", opening + ask], env=bare | address)
    assert said.decode().strip() == str(on_the_network)


@pytest.mark.parametrize("source", list(programs("rllib")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)


def test_the_docstrings_examples_run(tmp_path):
    run_examples_of("rllib", tmp_path)
