"""TorchRL's PPO, against bots or with --self-play in all four seats."""

import argparse

import torch
from torchrl.modules import ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from hearts_env import evaluate
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
from hearts_env.integrations.torchrl import SelfPlayCollector, as_policy, masked_actor

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--self-play", action="store_true")

torch.manual_seed(0)
actor, critic = masked_actor(CardNetwork()), ValueOperator(ValueNetwork())
frames = {"frames_per_batch": 4096, "total_frames": 102_400}
opponents = None if parser.parse_args().self_play else "random"
batches = SelfPlayCollector(actor, 128, seed=0, opponents=opponents, dense=True, **frames)

add_advantages = GAE(gamma=0.99, lmbda=0.95, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic)
optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)
for batch in batches:
    with torch.no_grad():
        steps = add_advantages(batch).reshape(-1)
    for _ in range(2):
        for rows in torch.randperm(len(steps)).split(512):
            losses = ppo(steps[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
print(evaluate(as_policy(actor), against="random", seats=2))
