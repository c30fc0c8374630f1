"""Measuring a learner against the three levels of bot, and against `expert`."""

import warnings

from hearts_baselines.config import Config
from hearts_env import Policy, Result, evaluate
from hearts_env.policies.names import parse_policy

LEVELS = ("beginner", "intermediate", "advanced", "expert")
LADDER = tuple(parse_policy(level).target for level in LEVELS)  # their newest versions
HANDS_A_MATCH = 10  # roughly


def against_ladder(policy: Policy, config: Config, deals: int, seed: int) -> dict[str, Result]:
    """With `seats=2`, on about `deals` hands of the game that it is trained on."""
    deals = max(deals // HANDS_A_MATCH if config.episode == "match" else deals, 2)
    game = {name: config.game[name] for name in ("rules", "episode", "start")}
    with warnings.catch_warnings():
        # Each result keeps its warnings, and the closing table prints them once.
        warnings.filterwarnings("ignore", "expert.* was trained under other rules")
        return {name: evaluate(policy, name, deals, seats=2, seed=seed, **game) for name in LADDER}
