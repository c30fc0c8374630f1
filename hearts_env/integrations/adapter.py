"""What the adapters share in standing around one of our environments."""

from typing import Any

from hearts_env.envs.settings import FixedKeywords


class EnvAdapter(FixedKeywords):
    """Its keywords read as those of the environment inside, and none can be set in vain."""

    def _hold(self, env: Any) -> None:
        self._env = env
        names = [name for name in vars(FixedKeywords) if not name.startswith("_")]
        self._keywords = {name: getattr(env, name) for name in names if hasattr(env, name)}

    @property
    def render_mode(self) -> Any:
        return self._env.render_mode

    @render_mode.setter
    def render_mode(self, mode: Any) -> None:
        self._env.render_mode = mode
