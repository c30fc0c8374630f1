"""Loading a checkpoint into PyTorch."""

from hearts_env.networks.files import POLICY as KIND
from hearts_env.policies.pytorch import load_checkpoint

__all__ = ["KIND", "load_checkpoint"]
