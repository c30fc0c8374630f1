"""Record `advanced-v0`, teach a network to copy it, and measure that. Needs the `train` extra."""

import tempfile
from pathlib import Path

import torch

from hearts_env import evaluate, read_records, record_arrays
from hearts_env.integrations import as_policy
from hearts_env.integrations.networks import CardNetwork

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "advanced.jsonl")
    evaluate("advanced-v0", against="intermediate", deals=500, seats=2, seed=1, record=path)
    decisions = record_arrays(read_records(path), encoder="compact", player="advanced-v0")

observations, masks, actions, _returns = map(torch.from_numpy, decisions)
choices = torch.where(masks.sum(dim=1) > 1)[0]  # a forced card teaches nothing

torch.manual_seed(0)
network = CardNetwork("compact")
optimiser = torch.optim.Adam(network.parameters(), lr=3e-3)
for _ in range(800):
    rows = choices[torch.randint(len(choices), (256,))]
    logits = network(observations[rows]).masked_fill(masks[rows] == 0, -torch.inf)
    loss = torch.nn.functional.cross_entropy(logits, actions[rows])
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()

print(evaluate(as_policy(network, encoder="compact"), against="beginner", deals=500, seed=2))
