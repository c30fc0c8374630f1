"""MaskablePPO against bots, on tables that step in one native call."""

from sb3_contrib import MaskablePPO

from hearts_env import evaluate
from hearts_env.integrations.sb3 import CardPolicy, HeartsVecEnv, as_policy

env = HeartsVecEnv(128, opponents="random", dense=True)
model = MaskablePPO(
    CardPolicy, env, n_steps=32, batch_size=512, n_epochs=2, learning_rate=2e-3, seed=0
)
model.learn(100_000)
print(evaluate(as_policy(model), against="random", seats=2))
