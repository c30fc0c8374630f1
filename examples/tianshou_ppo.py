"""Tianshou's PPO, against bots or with --self-play in all four seats."""

import argparse

import numpy as np
import torch
from gymnasium.spaces import Discrete
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.trainer import OnPolicyTrainerParams

from hearts_env import evaluate
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
from hearts_env.integrations.tianshou import Actor, Critic, HeartsCollector, as_policy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--self-play", action="store_true")
opponents = None if parser.parse_args().self_play else "random"

np.random.seed(0)
torch.manual_seed(0)
policy = DiscreteActorPolicy(actor=Actor(CardNetwork()), action_space=Discrete(52))
ppo = PPO(policy=policy, critic=Critic(ValueNetwork()), optim=AdamOptimizerFactory(lr=2e-3))
collector = HeartsCollector(ppo, 128, seed=0, opponents=opponents, dense=True)
ppo.run_training(
    OnPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=100_000,
        collection_step_num_env_steps=4096,
        batch_size=512,
        update_step_num_repetitions=2,
    )
)
print(evaluate(as_policy(ppo), against="random", seats=2))
