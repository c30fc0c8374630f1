"""What a policy is, and the one way to name one."""

from hearts_env.policies.making import PolicySpec, make_policies, make_policy
from hearts_env.policies.pool import Pool
from hearts_env.policies.protocol import Policy, on_turn

__all__ = ["Policy", "PolicySpec", "Pool", "make_policies", "make_policy", "on_turn"]
