"""TorchRL's PPO in self-play. To train against bots, give the collector `opponents`."""

import torch
from torchrl.modules import ValueOperator
from torchrl.objectives import ClipPPOLoss
from torchrl.objectives.value import GAE

from hearts_env import evaluate
from hearts_env.integrations.networks import CardNetwork, ValueNetwork
from hearts_env.integrations.torchrl import SelfPlayCollector, as_policy, masked_actor

STEPS, BATCH = 800_000, 8192

torch.set_num_threads(1)  # a network this small gains little from more
torch.manual_seed(0)

actor, critic = masked_actor(CardNetwork("cards")), ValueOperator(ValueNetwork("cards"))
batches = SelfPlayCollector(
    actor, 128, seed=0, frames_per_batch=BATCH, total_frames=STEPS, encoder="cards", dense=True
)
# With gamma=1, a point counts the same whenever it is taken.
add_advantages = GAE(gamma=1, lmbda=0.85, value_network=critic, average_gae=True)
ppo = ClipPPOLoss(actor, critic, entropy_coeff=0.01)
optimizer = torch.optim.Adam(ppo.parameters(), lr=3e-3, betas=(0.9, 0.99), fused=True)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, total_iters=STEPS // BATCH + 1)

for batch in batches:
    with torch.no_grad():
        steps = add_advantages(batch).reshape(-1)
    for _ in range(2):
        for rows in torch.randperm(len(steps)).split(512):
            losses = ppo(steps[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    schedule.step()

for level in ("intermediate-v0", "advanced-v0"):
    print(evaluate(as_policy(actor, "cards"), against=level, seats=2, deals=10_000))
