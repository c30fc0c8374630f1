"""Tianshou's PPO in self-play. To train against bots, give the collector `opponents`."""

import numpy as np
import torch
from gymnasium.spaces import Discrete
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactoryLinear
from tianshou.trainer import OnPolicyTrainerParams

from hearts_env import evaluate
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
from hearts_env.integrations.tianshou import Actor, Critic, HeartsCollector, as_policy

torch.set_num_threads(1)  # a network this small gains little from more
torch.manual_seed(0)
np.random.seed(0)

budget = {"max_epochs": 1, "epoch_num_steps": 800_000, "collection_step_num_env_steps": 8192}
adam = AdamOptimizerFactory(lr=3e-3, betas=(0.9, 0.99))
ppo = PPO(
    policy=DiscreteActorPolicy(actor=Actor(CardNetwork("cards")), action_space=Discrete(52)),
    critic=Critic(ValueNetwork("cards")),
    optim=adam.with_lr_scheduler_factory(LRSchedulerFactoryLinear(**budget)),
    gamma=1,  # a point counts the same whenever it is taken
    gae_lambda=0.85,
    ent_coef=0.01,
    max_batchsize=2048,
)
collector = HeartsCollector(ppo, 128, seed=0, encoder="cards", dense=True)
ppo.run_training(
    OnPolicyTrainerParams(
        training_collector=collector, batch_size=512, update_step_num_repetitions=2, **budget
    )
)

for level in ("intermediate-v0", "advanced-v0"):
    print(evaluate(as_policy(ppo, "cards"), against=level, seats=2, deals=10_000))
