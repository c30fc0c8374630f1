"""What a package that adds a command or a trainer needs, to refuse bad input as this one does."""

from hearts_env.errors import missing_extra, one_of, whole_number
from hearts_env.machine import check_memory
from hearts_env.names import bare
from hearts_env.policies import NAMES as POLICY_NAMES

__all__ = ["POLICY_NAMES", "bare", "check_memory", "missing_extra", "one_of", "whole_number"]
