"""Prioritised fictitious self-play: meet your past selves, and the hardest of them most often."""

import math

from hearts_baselines import ppo
from hearts_env import Pool, evaluate

GENERATIONS = 5


def train(generation, against):
    """One more leg of training, which takes up the last one's actor and critic."""
    config = ppo.PPOConfig(
        against=against,
        start_from=f"runs/fictitious/{generation - 1}" if generation > 1 else None,
        steps=500_000,
        seed=generation,
        tables=256,
        minibatch=1024,
        learning_rate=0.008 / generation,
        warmup=0,  # a leg this short has too few gradient steps to spare any
        entropy_start=0.06 / generation,
        entropy_end=0.01,
        evaluations=0,
    )
    return ppo.train(config, f"runs/fictitious/{generation}", overwrite=True)


def priority(result):
    """Largest for a member that is ahead of the learner, and small for one that is well beaten."""
    edge = result.edge if result.episodes else 0
    chance_of_losing = 1 / (1 + math.exp(edge))
    return chance_of_losing**2


checkpoint = train(1, against="self")
pool = Pool({f"{checkpoint}:temperature=0.5": 1}, seed=0)  # a temperature keeps its play varied
for generation in range(2, GENERATIONS + 1):
    checkpoint = train(generation, against=pool)
    pool.add(f"{checkpoint}:temperature=0.5")
    pool.weights.update({name: priority(result) for name, result in pool.results.items()})
    print(f"Weights after {generation}:", *(f"{weight:.2f}" for weight in pool.weights.values()))
    pool.clear_results()

for opponent in ("advanced-v0", "expert-v0"):
    print(evaluate(checkpoint, against=opponent, deals=2000, seats=2))
