"""One small adapter for each library. Each is imported on demand and needs its own extra."""

from hearts_env.integrations.models import as_policy

__all__ = ["as_policy"]
