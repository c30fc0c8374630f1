"""MaskablePPO against copies of itself, on tables that step in one native call."""

import torch
from sb3_contrib import MaskablePPO

from hearts_env import evaluate
from hearts_env.integrations.sb3 import CardPolicy, HeartsVecEnv, as_policy

torch.set_num_threads(1)  # a network this small gains little from more

settings = {"encoder": "cards", "dense": True}
model = MaskablePPO(
    CardPolicy,
    HeartsVecEnv(1024, **settings),
    policy_kwargs={
        "encoder": "cards",
        "optimizer_kwargs": {"betas": (0.9, 0.99), "fused": True},
    },
    learning_rate=lambda share_left: 3e-3 * max(share_left, 0),
    n_steps=16,
    batch_size=512,
    n_epochs=3,
    gamma=1,  # a point counts the same whenever it is taken
    gae_lambda=0.85,
    ent_coef=0.01,
    seed=0,
)
# The model had to exist before it could be seated. The copies follow it as it learns.
itself = as_policy(model, "cards", temperature=1)
model.set_env(HeartsVecEnv(1024, opponents=itself, **settings))
model.learn(1_600_000)

for level in ("intermediate-v0", "advanced-v0"):
    print(evaluate(as_policy(model, "cards"), against=level, seats=2, deals=10_000))
