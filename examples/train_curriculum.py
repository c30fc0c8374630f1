"""A curriculum up the ladder, with one budget, one learning-rate schedule and one log."""

from hearts_baselines import ppo
from hearts_env import evaluate

config = ppo.PPOConfig(
    against="beginner",
    # The last stage mixes its opponents, so that the agent does not learn to beat just one.
    then=["intermediate", "advanced-v0", "pool:advanced-v0=1,expert-v0=1,past=1"],
    steps=3_000_000,
    tables=512,
)
checkpoint = ppo.train(config, "runs/curriculum", overwrite=True)  # see its curve.png

for opponent in ("advanced-v0", "expert-v0"):
    print(evaluate(checkpoint, against=opponent, deals=2000, seats=2))
