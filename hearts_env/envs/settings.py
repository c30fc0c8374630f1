"""The keywords of every environment."""

# ruff: noqa: RUF009  (`_only` returns a dataclass field)

import dataclasses
import enum
import inspect
import re
from collections.abc import Callable
from types import MappingProxyType
from typing import Any, cast

from gymnasium.vector import AutoresetMode

from hearts_env.common import errors
from hearts_env.common.errors import BadType, BadValue, one_of, true_or_false, whole_number
from hearts_env.common.machine import MOST_THREADS
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.engine.state import EPISODES, REWARDS
from hearts_env.envs.seating import Opponents, seat_opponents
from hearts_env.game.endgame import Endgame, EndgameSpec, rules_for
from hearts_env.game.rules import Rules, RulesSpec
from hearts_env.policies import Policy
from hearts_env.render import RENDER_MODES

# ONE_TABLE is PettingZoo's two forms and Gymnasium's single env. TABLES includes `Collector`.
Kind = enum.Flag("Kind", ["ONE_TABLE", "VECTOR", "TABLES"])


def _only(kinds: Kind, default: Any, settable: bool = False) -> Any:
    return dataclasses.field(default=default, metadata={"kinds": kinds, "settable": settable})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The keywords that the environments share.

    Every environment runs on one simulator, so the same deal and actions give the same game in
    each. The keywords are fixed when it is made. They can be read, as in `env.rules`, but setting
    one raises `AttributeError`. On a wrapper, such as `gymnasium.make` returns, an assignment
    raises nothing and changes nothing, so reach them through `env.unwrapped`. To change opponents
    while tables run, seat a `Pool`.

    An environment can be deep-copied, pickled or forked at any point, and the copy plays on
    identically. Step each from one thread at a time. If your own encoder or opponent raises, the
    step or reset is undone, so you can try it again and no reward is lost. If Ctrl-C lands inside a
    step, reset before going on.

    `state()`, `game` and rendering show all four hands. They are for critics and people, and no
    actor may be given them.

    Args:
        opponents: Who plays the seats that you do not: one policy for seats 1 to 3, a list
            `[left, across, right]`, or a dict by seat or agent name. A policy is anything that
            `make_policy` takes. With None you play all four seats.
        rules: A `Rules`, a preset's name, or a dict of fields. None means those of `start`, or else
            `"standard"`.
        episode: `"hand"` for one hand, or `"match"` to play until a total reaches the target.
        start: An `Endgame` or its name, of which every episode is then a deal. Its rewards are
            those of the whole hand, earlier tricks included. A reset may then give a `game` or
            `games`, but no `deal` or `direction`.
        encoder: `"compact"`, `"cards"`, `"cards-v1"`, `"planes"`, `"history"`, `"tokens"`, or your
            own, as `make_encoder` describes.
        reward: What a seat is paid. `"relative"` pays (the others' mean score − its own) / 26 after
            each hand, which sums to zero. `"points"` pays −its score / 26. `"team"` pays (the other
            pair's mean score − its own pair's) / 26, with North and South as partners. `"win"`
            shares 1 among the lowest totals at the episode's end, also in a truncated match.
            Environments of many tables round rewards to `float32`.
        dense: Whether to pay for each trick as it is taken. Moons and bonuses are settled at the
            end of the hand, so its sum is unchanged. It cannot be used with `reward="win"`.
        on_illegal: `"forfeit"` lets an illegal card end the episode, with one warning for each
            environment. The offender is paid −2, or in a match −2 × (target + 26) / 26, so a
            forfeit never beats playing on, negative totals aside. With `reward="team"` its partner
            is paid the same. The others are paid 0, and what `dense` had paid for the unfinished
            hand is taken back. `"raise"` raises `IllegalAction` and changes nothing, as an action
            that is no card always does. `Tables` and `Collector` lack this keyword, and always
            raise.
        flat: Whether an observation is a bare array, with the mask in `info["action_mask"]`, and
            not a dict of both. `Tables` and `Collector` lack this keyword.
        render_mode: None, `"ansi"` for text, `"human"` to print that text, or `"rgb_array"` for a
            `(640, 960, 3)` picture, which needs the `viz` extra and no display. `Tables` and
            `Collector` lack this keyword.
        autoreset_mode: `"NextStep"`, `"SameStep"`, `"Disabled"` or Gymnasium's `AutoresetMode`,
            which work as in its own vector environments. Only the vector environment has this
            keyword.
        threads: How many threads share the tables. Results do not depend on it. Environments of one
            table lack this keyword.
        skip_forced: Whether a seat's only legal card is played without asking you. Nothing is
            skipped in an endgame's first trick, so that every seat has a step. Only `Tables` and
            `Collector` have this keyword.
    """

    opponents: Opponents = None
    rules: RulesSpec | None = None
    episode: str = "hand"
    start: EndgameSpec | None = None
    encoder: EncoderSpec = "compact"
    reward: str = "relative"
    dense: bool = False
    on_illegal: str = _only(~Kind.TABLES, "forfeit")
    flat: bool = _only(~Kind.TABLES, False)
    render_mode: str | None = _only(~Kind.TABLES, None, settable=True)
    autoreset_mode: AutoresetMode | str = _only(Kind.VECTOR, AutoresetMode.NEXT_STEP, settable=True)
    threads: int = _only(~Kind.ONE_TABLE, 1)
    skip_forced: bool = _only(Kind.TABLES, False)

    def __post_init__(self) -> None:
        start = None if self.start is None else Endgame(self.start)
        checked = {
            "opponents": seat_opponents(self.opponents),
            "rules": rules_for(start, self.rules, self.episode),
            "episode": one_of("episode", self.episode, EPISODES),
            "start": start,
            "encoder": make_encoder(self.encoder),
            "reward": one_of("reward", self.reward, REWARDS),
            "dense": true_or_false("dense", self.dense),
            "on_illegal": one_of("on_illegal", self.on_illegal, ("forfeit", "raise")),
            "flat": true_or_false("flat", self.flat),
            "threads": whole_number("threads", self.threads, 1, MOST_THREADS),
            "skip_forced": true_or_false("skip_forced", self.skip_forced),
        }
        vars(self).update(checked)
        if self.render_mode is not None:
            one_of("render mode", self.render_mode, RENDER_MODES)
        if self.dense and self.reward == "win":
            raise BadValue("dense=True pays points trick by trick, so reward='win' cannot use it.")

    @property
    def seated(self) -> dict[int, Policy]:
        return cast(dict[int, Policy], self.opponents)

    @property
    def endgame(self) -> Endgame | None:
        return cast(Endgame | None, self.start)

    def attributes(self, kind: Kind) -> dict[str, Any]:
        """`opponents` reads as the one policy in the other seats, or else as a mapping by seat."""
        policies = {id(policy): policy for policy in self.seated.values()}
        opponents = policies.popitem()[1] if len(policies) == 1 else self.seated or None
        return {name: getattr(self, name) for name in _keywords_of(kind)} | {"opponents": opponents}


def _keywords_of(kind: Kind) -> list[str]:
    fields = dataclasses.fields(Settings)
    return [field.name for field in fields if kind in field.metadata.get("kinds", kind)]


def takes_settings(kind: Kind) -> Callable[[errors.Function], errors.Function]:
    """Spell out a constructor's `**keywords` in its signature, and refuse any other keyword."""

    def decorate(init: Any) -> Any:
        *own, _ = inspect.signature(init).parameters.values()
        taken = {parameter.name for parameter in own}
        fields = inspect.signature(Settings).parameters
        added = [fields[name] for name in _keywords_of(kind) if name not in taken]
        # Spelt out, the types would fill the first screen of `help`.
        bare = [each.replace(annotation=each.empty) for each in (*own, *added)]
        init.__signature__ = inspect.Signature(bare)
        return errors.checks_keywords(init)

    return decorate


def lists_keywords(kind: Kind, *left_out: str) -> Callable[[errors.Function], errors.Function]:
    """Spell out the keywords under `Args:` in a docstring, in the words of `Settings`."""

    def decorate(documented: Any) -> Any:
        if documented.__doc__:  # `python -OO` drops docstrings
            text = inspect.cleandoc(documented.__doc__)
            own, shared = _arguments(text), _arguments(inspect.getdoc(Settings) or "")
            listed = {name: entry for name, entry in own.items() if name != "**keywords"}
            for name in _keywords_of(kind):
                if name not in left_out:
                    listed.setdefault(name, shared[name])
            documented.__doc__ = text.replace("".join(own.values()), "".join(listed.values()))
        return documented

    return decorate


def _arguments(docstring: str) -> dict[str, str]:
    """The lines of each entry under `Args:`, by its name."""
    section = docstring.partition("Args:\n")[2].partition("\n\n")[0] + "\n"
    return {found[1]: found[0] for found in re.finditer(r" {4}(\S+):.*\n( {8}.*\n)*", section)}


_ADVICE = {
    "opponents": "To change opponents while it runs, pass opponents=Pool({...}), and then add, "
    "remove or reweight the pool's members.",
    "seed": "To begin again from another, call reset(seed=...).",
}


class ReadOnly:
    """An attribute that reads from the environment's `_keywords`."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, env: Any, owner: type) -> Any:
        if env is None:
            return self
        if self._name not in env._keywords:
            raise AttributeError(f"{owner.__name__} has no attribute {self._name!r}.")
        value = env._keywords[self._name]
        return MappingProxyType(value) if isinstance(value, dict) else value

    def __set__(self, env: Any, value: Any) -> None:
        advice = _ADVICE.get(self._name, f"Make a new one with {self._name}=...")
        raise AttributeError(f"{self._name} is fixed when {type(env).__name__} is made. {advice}")


class FixedKeywords:
    """Shows the settings as attributes. Setting one would do nothing, so it raises."""

    _keywords: dict[str, Any]
    rules: Rules  # for type checkers. The loop below makes the attributes.
    episode: str
    opponents: Any

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        for name in vars(cls):
            if isinstance(getattr(super(cls, cls), name, None), ReadOnly):
                raise BadType(
                    f"{cls.__name__}.{name} would be ignored. Pass {name}=... to super().__init__."
                )


for _field in dataclasses.fields(Settings):
    if not _field.metadata.get("settable"):
        setattr(FixedKeywords, _field.name, ReadOnly(_field.name))


class EnvAdapter(FixedKeywords):
    """A library's adapter, which shows the keywords of the environment inside it."""

    def _wrap(self, env: Any) -> None:
        self._env = env
        self._keywords = env._keywords

    @property
    def render_mode(self) -> Any:
        return self._env.render_mode

    @render_mode.setter
    def render_mode(self, mode: Any) -> None:
        self._env.render_mode = mode
