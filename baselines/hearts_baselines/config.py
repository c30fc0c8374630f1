"""The settings that every method shares. Each method's own dataclass extends them."""

import dataclasses
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hearts_baselines.stored import code_not_given, read_config
from hearts_env import Pool, Rules, Tables
from hearts_env.common.errors import BadType, BadValue, one_of, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.machine import MOST_THREADS
from hearts_env.encoders import EncoderSpec
from hearts_env.game.rules import RulesSpec, make_rules
from hearts_env.policies import PolicySpec
from hearts_env.policies.names import parse_policy
from hearts_env.policies.registry import all_names

if TYPE_CHECKING:  # it loads PyTorch, which `hearts --help` must not
    from hearts_env.networks.actors import NetworkSpec

SELF, LEAGUE = "self", "league"  # opponents that only a run can have
OPTIMIZERS = ("soap", "muon", "adam")
PRECISIONS = ("auto", "fp32", "bf16")

BUDGETS = ("minutes", "steps")

# It is given the log's row after each update, and stops the run by returning False.
OnUpdate = Callable[[dict[str, float]], object]

# The default of a setting that `open_run` chooses, so that `run.config` has a value for it.
AUTO: Any = None

# What a resumed run may change.
ADJUSTABLE = (
    *BUDGETS,
    "device",
    "precision",
    "threads",
    "evaluations",
    "curve_deals",
    "checkpoints",
)

# The whole-number settings, and the least of each.
COUNTS = ("steps", "width", "depth", "tables", "horizon", "round_updates", "minibatch", "epochs")
LEAST = dict.fromkeys((*COUNTS, "snapshots", "curve_deals", "threads", "workers"), 1)
LEAST |= {"seed": 0, "evaluations": 0, "warmup": 0, "checkpoints": 0}

MOVES = 64  # in a hand: 12 cards passed and 52 played
SLOWEST_PACE = 4  # points a seat and hand, where J♦ scores


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config:
    """What every method is given. A subclass adds its own settings, as fields with defaults."""

    # What a setting that is left as AUTO becomes. A start also decides the network and its shape.
    DEFAULTS: ClassVar[dict[str, Any]] = {
        "network": "cards",
        "width": 128,
        "depth": 1,
        "tables": 1024,
        "minibatch": 2048,
        "optimizer": "soap",
        "learning_rate": 8e-3,
        "warmup": 0,
    }
    # A GPU needs large batches to be busy, and its many steps can fill a larger network.
    DEFAULTS_ON_A_GPU: ClassVar[dict[str, Any]] = {
        "width": 512,
        "depth": 2,
        "tables": 16384,
        "minibatch": 16384,
        "optimizer": "muon",
        "learning_rate": 1e-3,
    }
    # For a user's network, whose auxiliary loss or batch statistics would be biased by learning
    # from some steps more than others, and for one with memory, which must be run on them all.
    DEFAULTS_FOR_WHOLE_BATCHES: ClassVar[dict[str, Any]] = {}
    # Larger steps would undo what a trained network knows before they taught it anything.
    DEFAULTS_FROM_A_START: ClassVar[dict[str, Any]] = {"learning_rate": 5e-4, "warmup": 1000}

    # The run ends at whichever budget it meets first. A step is one decision by the learner.
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0

    against: PolicySpec = SELF
    then: Sequence[PolicySpec] = ()  # later opponents, each for an equal share of the budget
    snapshots: int = 4  # how many of the learner's past selves a league keeps
    # Other games, each with its share of the tables: {"omnibus": 0.2, "standard:match": 0.3}.
    mix: Mapping[str, float] | None = None
    rules: RulesSpec = "standard"
    episode: str = "hand"
    encoder: EncoderSpec = AUTO  # the start's, or the usual one for the network and the mix
    reward: str = "relative"
    dense: bool | None = None  # None: wherever the reward allows it
    win_bonus: float = 0  # paid to the winner of each episode, on top of the reward

    network: "NetworkSpec" = AUTO  # a name, "module:Class", or your own class or module
    width: int = AUTO
    depth: int = AUTO
    start_from: FilePath | None = None  # a run's folder, a checkpoint or an expert

    tables: int = AUTO  # for each worker
    horizon: int = 32  # steps at each table between updates
    round_updates: int = 32  # the fewest updates between fresh tables, and between snapshots
    minibatch: int = AUTO
    epochs: int = 1
    optimizer: str = AUTO
    learning_rate: float = AUTO  # falls in a straight line to 0
    warmup: int = AUTO  # the gradient steps over which the actor's rate rises from 0
    weight_decay: float = 0.01
    trace: float = 0.65  # λ, for each time round the table

    evaluations: int = 10  # points on the learning curve, evenly spaced
    curve_deals: int = 500
    checkpoints: int = 0  # playable ones to keep, evenly spaced
    device: str = "cpu"
    precision: str = "auto"
    workers: int = 1  # processes on this machine, each with its own tables
    threads: int = 1  # networks this small gain little from more, and stall if a core is busy

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            raise BadValue("Give the run a budget: --minutes, --steps or both.")
        if self.minutes is not None:
            positive("minutes", self.minutes)
        for name, least in LEAST.items():
            if getattr(self, name) is not None or name not in ("steps", *self.DEFAULTS):
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        whole_number("threads", self.threads, 1, MOST_THREADS)
        self.check_numbers("learning_rate", "weight_decay", "win_bonus")
        self.check_numbers("trace", most=1)
        then = self.then if isinstance(self.then, list | tuple) else [self.then]
        object.__setattr__(self, "then", tuple(then))
        for against in self.stages:
            if isinstance(against, str) and against.isidentifier() and not os.path.exists(against):
                one_of("opponent", against, (*all_names(), SELF, LEAGUE))
        if not isinstance(self.start_from, str | os.PathLike | None):
            raise BadType(f"start_from must be a path or 'expert', not {self.start_from!r:.40}.")
        self.check_choice("optimizer", OPTIMIZERS)
        self.check_choice("precision", PRECISIONS)
        object.__setattr__(self, "rules", Tables(1, **self.game).rules)  # which checks all four
        if not isinstance(self.mix, Mapping | None):
            raise BadType(f'mix must be like {{"omnibus": 0.2}}, not {self.mix!r:.40}.')
        tables = self.tables or self.DEFAULTS["tables"]
        if min(count for count, _ in self.games(tables)) < 1:
            raise BadValue(
                "Each game of the mix, and the run's own, needs at least one of the "
                f"{tables} tables. The shares must add up to less than 1."
            )

    @classmethod
    def load(cls, path: FilePath, **settings: Any) -> Self:
        """From a run's `config.json`, or a TOML file of the same keys. Keywords win over it."""
        stored = read_config(path)
        package, _, method = cls.__module__.partition(".")
        if (theirs := stored.pop("method", method)) != method and package == __package__:
            raise BadValue(f"{path} is for the method {theirs!r}, and not for {cls.__name__}.")
        if name := code_not_given(stored, settings):
            raise BadValue(
                f"{path} names your own code ({stored[name]!r}), and a name in a file is never "
                f"imported. Give {name}= as a keyword too."
            )
        return cls.from_settings(stored | settings)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """From names and values that were typed, and so may be misspelt."""
        defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        for name, value in settings.items():
            default = defaults[one_of("setting", name, defaults)]
            if isinstance(value, str) and isinstance(default, bool):  # "False" would be true
                raise BadValue(f"{name} must be true or false, not {value!r}.")
        return cls(**settings)

    def check_numbers(self, *names: str, most: float = math.inf, may_be_zero: bool = True) -> None:
        """Refuse a setting that is not a number from 0 to `most`, unless it is left as AUTO."""
        for name in names:
            if not self._is_auto(name):
                (number if may_be_zero else positive)(name, getattr(self, name), most)

    def check_choice(self, name: str, choices: Sequence[str]) -> None:
        """Refuse a setting that is not one of `choices`, unless it is left as AUTO."""
        if not self._is_auto(name):
            one_of(name, getattr(self, name), choices)

    def _is_auto(self, name: str) -> bool:
        return name in self.DEFAULTS and getattr(self, name) is AUTO

    @property
    def game(self) -> dict[str, Any]:
        """The keywords of `Tables` that say what is played and what it pays."""
        dense = self.reward != "win" if self.dense is None else self.dense
        return {"rules": self.rules, "episode": self.episode, "reward": self.reward, "dense": dense}

    def games(self, tables: int) -> list[tuple[int, dict[str, Any]]]:
        """How many of the tables play each `game`, the run's own first."""
        others = []
        for name, share in (self.mix or {}).items():
            preset, _, episode = str(name).partition(":")
            game = self.game
            game.update(rules=preset, episode=episode or self.episode)
            game["rules"] = Tables(1, **game).rules
            others.append((int(number(f"The share of {name!r}", share, most=1) * tables), game))
        return [(tables - sum(count for count, _ in others), self.game), *others]

    @property
    def all_rules(self) -> tuple[Rules, ...]:
        """The run's own, and then the others of its mix."""
        return tuple(dict.fromkeys(game["rules"] for _, game in self.games(1)))

    @property
    def longest_episode(self) -> str:
        """A network that has played any matches has learned to read their totals."""
        episodes = {game["episode"] for _, game in self.games(1)}
        return "match" if "match" in episodes else "hand"

    @property
    def stages(self) -> tuple[PolicySpec, ...]:
        return (self.against, *self.then)

    @property
    def round_length(self) -> int:
        """In updates. A round outlasts an episode, whose last rewards would else never be paid."""
        matches = [game["rules"] for _, game in self.games(1) if game["episode"] == "match"]
        hands = max((min(r.target // SLOWEST_PACE + 1, r.max_hands) for r in matches), default=1)
        return max(self.round_updates, math.ceil(hands * MOVES / self.horizon))

    def as_json(self) -> dict[str, Any]:
        """Plain values only. An object, such as a policy or a network, gets a label."""
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        plain["dense"] = bool(self.game["dense"])
        plain["rules"] = dataclasses.asdict(make_rules(self.rules))
        plain["mix"] = dict(self.mix) if self.mix else None
        plain["against"], *plain["then"] = map(_policy_label, self.stages)
        plain["start_from"] = _policy_label(self.start_from)
        plain |= {name: _label(plain[name]) for name in ("encoder", "network")}
        return json.loads(json.dumps(plain, default=_plain))  # as a resumed run will read them


def _plain(value: object) -> object:
    """For a method's own settings."""
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else _label(value)


def _policy_label(spec: object) -> str | None:
    return str(parse_policy(spec)) if isinstance(spec, str) else _label(spec)


def _label(thing: object) -> str | None:
    if isinstance(thing, str | None):
        return thing
    if isinstance(thing, os.PathLike):
        return os.fspath(thing)
    name = getattr(thing, "name", None) or getattr(thing, "__name__", None)
    # A pool's name lists its members, which may change before the run is resumed.
    named = isinstance(name, str) and not isinstance(thing, Pool)
    return f"<{name if named else type(thing).__name__}>"


def number(name: str, value: object, most: float = math.inf) -> float:
    if isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most:
        return value
    span = "of at least 0" if most == math.inf else f"from 0 to {most}"
    raise BadValue(f"{name} must be a number {span}, not {value!r}.")


def positive(name: str, value: object, most: float = math.inf) -> None:
    if number(name, value, most) == 0:
        raise BadValue(f"{name} must be more than 0.")
