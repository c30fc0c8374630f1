"""For tools/blend.py."""

from hearts_env.networks.files import read_header

__all__ = ["read_header"]
