"""An environment's keywords as attributes, which can be read and not set."""

from types import MappingProxyType
from typing import Any

from hearts_env.common.errors import BadType
from hearts_env.envs.simulator.simulator import Simulator

_ADVICE = {
    "opponents": "To change opponents while it runs, pass opponents=Pool({...}), and then add, "
    "remove or reweight the pool's members.",
    "seed": "To begin again from another, call reset(seed=...).",
}


class Keyword:
    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self
        try:
            value = env._keywords[self._name]
        except KeyError:
            raise AttributeError(f"{owner.__name__} has no attribute {self._name!r}.") from None
        return MappingProxyType(value) if isinstance(value, dict) else value

    def __set__(self, env: Any, value: Any) -> None:
        advice = _ADVICE.get(self._name, f"Make a new one with {self._name}=...")
        raise AttributeError(f"{self._name} is fixed when {type(env).__name__} is made. {advice}")


class FixedKeywords:
    """Setting one of these would do nothing, so it raises."""

    opponents, rules, episode, encoder, reward = (Keyword() for _ in range(5))
    dense, on_illegal, flat, threads, skip_forced = (Keyword() for _ in range(5))

    def __init_subclass__(cls, **settings: Any) -> None:
        super().__init_subclass__(**settings)
        for name, value in vars(cls).items():
            inherited = getattr(super(cls, cls), name, None)
            if isinstance(inherited, Keyword) and not isinstance(value, Keyword):
                raise BadType(
                    f"{cls.__name__}.{name} would be ignored. Pass {name}=... to super().__init__."
                )

    def _fix_keywords(self, simulator: Simulator, **given: Any) -> None:
        """`opponents` reads as the one policy in the other seats, or else as a mapping by seat."""
        seated = simulator.lineup.opponents
        policies = {id(policy): policy for policy in seated.values()}
        opponents = policies.popitem()[1] if len(policies) == 1 else dict(seated) or None
        self._keywords = given | {
            "opponents": opponents,
            "rules": simulator.rules,
            "encoder": simulator.encoder,
        }
