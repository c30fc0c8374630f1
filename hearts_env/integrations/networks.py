"""Small PyTorch networks that suit the built-in encoders, for any library that takes a module."""

from hearts_env.networks.modules import CardNetwork, Trunk, ValueNetwork, masked, scaler

__all__ = ["CardNetwork", "Trunk", "ValueNetwork", "masked", "scaler"]
