"""Loading a checkpoint into PyTorch."""

from hearts_env.policies.pytorch import load_checkpoint

__all__ = ["load_checkpoint"]
