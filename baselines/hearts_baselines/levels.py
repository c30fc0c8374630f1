"""Measuring a learner against the three levels of bot."""

from hearts_baselines.policy import NetworkPolicy
from hearts_env import evaluate
from hearts_env.arena import Result

LEVELS = ("beginner", "intermediate", "advanced")
HANDS_A_MATCH = 10  # roughly


def against_levels(policy: NetworkPolicy, deals: int, seed: int) -> dict[str, Result]:
    """With `seats=2`, on about `deals` hands of the rules and episode that it was trained on."""
    if policy.episode == "match":
        deals //= HANDS_A_MATCH
    deals, rules, episode = max(deals, 2), policy.rules, policy.episode
    return {
        level: evaluate(policy, level, deals, seats=2, seed=seed, rules=rules, episode=episode)
        for level in LEVELS
    }
