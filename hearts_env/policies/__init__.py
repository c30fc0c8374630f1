"""What a policy is, and the one way to name one."""

from hearts_env.policies.protocol import Policy, name_of, on_turn
from hearts_env.policies.registry import NAMES, PolicySpec, make_policy

__all__ = ["NAMES", "Policy", "PolicySpec", "make_policy", "name_of", "on_turn"]
