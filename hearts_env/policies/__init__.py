"""What a policy is, and the one way to name one."""

from hearts_env.policies.making import PolicySpec, make_policies, make_policy
from hearts_env.policies.pool import Pool
from hearts_env.policies.protocol import Policy, name_of, on_turn
from hearts_env.policies.scoring import ScoringPolicy

__all__ = [
    "Policy",
    "PolicySpec",
    "Pool",
    "ScoringPolicy",
    "make_policies",
    "make_policy",
    "name_of",
    "on_turn",
]
