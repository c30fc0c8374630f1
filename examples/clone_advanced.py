"""Teach a network to copy `advanced`, and measure that. Needs the `train` and `parquet` extras."""

import subprocess
import sys
import tempfile
from pathlib import Path

import torch

from hearts_env import Dataset, evaluate
from hearts_env.integrations import as_policy
from hearts_env.integrations.networks import CardNetwork

torch.manual_seed(0)
network = CardNetwork("cards")
optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)


def logits_and_actions(batch):
    choice = batch.action_mask.sum(axis=1) > 1  # a forced card teaches nothing
    observations, masks, actions = (torch.from_numpy(array[choice]) for array in batch[:3])
    return network(observations).masked_fill(masks == 0, -torch.inf), actions


with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "advanced.parquet")
    command = ["generate", "advanced", "--hands", "4000", "--out", path]
    subprocess.run([sys.executable, "-m", "hearts_env", *command], check=True)
    training, held_out = Dataset(path).split(0.05)

    for batch in training.batches(256, encoder="cards", seed=0):
        loss = torch.nn.functional.cross_entropy(*logits_and_actions(batch))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    with torch.no_grad():
        unseen = map(logits_and_actions, held_out.batches(1024, encoder="cards"))
        agrees = torch.cat([logits.argmax(dim=1) == actions for logits, actions in unseen])

print(f"On unseen deals it makes {agrees.float().mean():.0%} of its teacher's choices.")
print(evaluate(as_policy(network, encoder="cards"), against="beginner", deals=500, seed=2))
