"""The settings that every method shares. Each method's own dataclass extends them."""

import dataclasses
import json
import math
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from hearts_baselines.stored import BUDGETS, code_not_given, overridden, read_config
from hearts_env import Endgame, Pool, Rules, Tables
from hearts_env.common.errors import BadType, BadValue, one_of, whole_number
from hearts_env.common.files import FilePath
from hearts_env.common.machine import MOST_THREADS
from hearts_env.encoders import EncoderSpec
from hearts_env.game.endgame import SHIPPED, EndgameSpec
from hearts_env.game.rules import RulesSpec, make_rules
from hearts_env.policies import PolicySpec
from hearts_env.policies.names import parse_policy
from hearts_env.policies.registry import all_names

if TYPE_CHECKING:  # it loads PyTorch, which `hearts --help` must not
    from hearts_env.networks.actors import NetworkSpec

SELF, LEAGUE = "self", "league"  # opponents that only a run can have
OPTIMIZERS = ("soap", "muon", "adam")
PRECISIONS = ("auto", "fp32", "bf16")

OnUpdate = Callable[[dict[str, float]], object]
"""The type of `on_update`, which is called after each update with that row of the log.

If it returns `False`, the run saves and `train` returns. If it raises, the run saves and the
exception reaches the caller. Either way the run can be resumed. Only a row with an evaluation has
edges, and on a GPU they come with the first row after they have been measured. With several
workers, only the first calls it.

Examples:
    >>> from hearts_baselines import ppo
    >>> def on_update(row):
    ...     print(row["steps"])
    ...     return row["steps"] < 512
    >>> config = ppo.PPOConfig(minutes=5, tables=8, width=16, evaluations=0)
    >>> checkpoint = ppo.train(config, "run", on_update=on_update)
    256
    512
"""

AUTO: Any = None
"""The default of a setting that the run chooses, so that `run.config` has a value for it.

The value comes from the first of the config class's dicts that applies and has it:
`DEFAULTS_FROM_A_START` with `start_from`, `DEFAULTS_FOR_WHOLE_BATCHES` for `gru` and your own
network, `DEFAULTS_ON_A_GPU`, and `DEFAULTS`. A resumed run keeps the values that it had.

Examples:
    >>> import dataclasses
    >>> from hearts_baselines import AUTO, Config
    >>> @dataclasses.dataclass(frozen=True, kw_only=True)
    ... class MyConfig(Config):
    ...     DEFAULTS = Config.DEFAULTS | {"noise": 0.1}
    ...     noise: float = AUTO
    >>> MyConfig(steps=1000).noise is AUTO
    True
"""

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
    """The settings that every method shares. A subclass adds its own, as fields with defaults.

    Every field can be given to `hearts train` as `--set NAME=VALUE`, and is recorded in
    `config.json`. With `steps` alone, the same seed, workers, threads, PyTorch build and kind of
    CPU give the same checkpoint, byte for byte.

    Attributes:
        minutes: A budget of wall-clock time. It leaves out start-up, compiling, finding NashConv
            and the closing evaluation. The run ends at whichever budget it meets first.
        steps: A budget in decisions by the learner, rounded up to a whole update. A seat with one
            legal card plays it without being asked.
        seed: Every random draw of the run follows from it.
        against: The other seats. `self` is the learner in all four. Any policy or pool takes three
            seats, and a pool's member `past` stands for the learner's snapshots. In `league` the
            learner also plays across, and left and right are drawn evenly from `mixed-v0` and each
            snapshot. With `reward="team"` the opponents play East and West.
        then: Later opponents. The stages get equal shares of the budget, and each is played for at
            least one update.
        snapshots: How many frozen copies of the learner `league` and `past` keep. One is taken as
            each round begins, and plays its best card.
        mix: Other games and their shares of the tables, as in `{"omnibus": 0.2,
            "standard:match": 0.3}`. The run's own game gets the rest, and it alone has the
            `win_bonus` and the learning curve. If the games' rules differ, the encoder must show
            how, as `cards-v1` does.
        rules: As in the environments. The default is the endgame's, or else `standard`.
        episode: `hand` or `match`.
        start: An endgame or its name. Every episode and evaluation is then a deal of it, and each
            point of the curve has `nash_conv`, unless the network has memory.
        encoder: As in the environments. The default is that of `start_from`, `cards-v1` for a mix
            of rules, `cards` for the `cards` network, and otherwise `compact`.
        reward: `relative`, `points`, `win` or `team`.
        dense: Whether to pay trick by trick. The default is to, unless the reward is `win`.
        win_bonus: Paid to each episode's winner, or winning pair, on top of the reward.
        network: `cards` (the default), `mlp`, `gru` or `module:Class`. In Python it may also be a
            class or function that takes the observation space, or a module, which is trained in
            place. `ActorCritic` says how yours is used.
        width: The layer size of our networks and of the critic: 128, or 512 on a GPU.
        depth: The number of residual layers in our networks: 1, or 2 on a GPU.
        start_from: A checkpoint or `expert` as the first actor, or a run's folder, which gives the
            critic too. It decides `network`, `width`, `depth` and `encoder`, though your own code
            must be named again. Only the critic learns for the first 3% of the budget.
        tables: The tables for each worker: 1,024, or 16,384 on a GPU.
        horizon: The steps at each table between updates. With memory, a gradient goes back no
            further than that.
        round_updates: The updates in a round, after which the tables are dealt afresh. It is raised
            if an episode needs longer.
        minibatch: The most steps in one gradient: 2,048, or 16,384 on a GPU.
        epochs: The passes over an update's steps.
        optimizer: `soap`, `muon` or `adam`. The default is `soap`, or `muon` on a GPU.
        learning_rate: The first rate, which falls in a straight line to 0: 0.008, or 0.001 on a
            GPU, or 0.0005 with `start_from`.
        warmup: The gradient steps over which the actor's rate rises from 0: none, or 1,000 with
            `start_from`.
        weight_decay: AdamW's, for the matrices.
        trace: GAE's λ for a round of four moves. Returns are not discounted.
        evaluations: The points on the learning curve after the first, evenly spaced.
        curve_deals: The deals for each point and opponent. Ten count as one match.
        curve_temperature: How the learner plays for the curve. At 0 it plays its best card, as its
            checkpoint does, and at 1 it draws by the chances that PPO and MMD train.
        checkpoints: How many playable checkpoints to keep, evenly spaced and at most one an update.
            If the budget is raised, the earlier ones stay too, so there may then be more.
        device: `cpu`, `cuda` or `cuda:N`.
        precision: `fp32`, `bf16` or `auto`, which takes bf16 where the hardware is faster in it and
            the network can run in it.
        workers: Processes on this machine, each with its own tables. Their gradients are averaged,
            and `steps` counts the steps of them all. A script that has more than one must train
            under `if __name__ == "__main__":`.
        threads: PyTorch's threads for each worker. More workers gain far more than more threads.

    Raises:
        ValueError: If there is no budget, or a setting is out of range or unknown.

    Examples:
        >>> from hearts_baselines import Config
        >>> Config(steps=100_000, against="advanced-v1", start="two-tricks").as_json()["start"]
        'two-tricks-v0'
    """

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

    minutes: float | None = None
    steps: int | None = None
    seed: int = 0

    against: PolicySpec = SELF
    then: Sequence[PolicySpec] = ()
    snapshots: int = 4
    mix: Mapping[str, float] | None = None
    rules: RulesSpec = AUTO
    episode: str = "hand"
    start: EndgameSpec | None = None
    encoder: EncoderSpec = AUTO
    reward: str = "relative"
    dense: bool | None = None
    win_bonus: float = 0

    network: "NetworkSpec" = AUTO
    width: int = AUTO
    depth: int = AUTO
    start_from: FilePath | None = None

    tables: int = AUTO
    horizon: int = 32
    round_updates: int = 32
    minibatch: int = AUTO
    epochs: int = 1
    optimizer: str = AUTO
    learning_rate: float = AUTO
    warmup: int = AUTO
    weight_decay: float = 0.01
    trace: float = 0.65

    evaluations: int = 10
    curve_deals: int = 500
    curve_temperature: float = 0
    checkpoints: int = 0
    device: str = "cpu"
    precision: str = "auto"
    workers: int = 1
    threads: int = 1

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            raise BadValue("Give the run a budget: --minutes, --steps or both.")
        if self.minutes is not None:
            positive("minutes", self.minutes)
        for name, least in LEAST.items():
            if getattr(self, name) is not None or name not in ("steps", *self.DEFAULTS):
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        whole_number("threads", self.threads, 1, MOST_THREADS)
        self.check_numbers("learning_rate", "weight_decay", "win_bonus", "curve_temperature")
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
        if self.start is not None:
            object.__setattr__(self, "start", _endgame(self.start))
        object.__setattr__(self, "rules", Tables(1, **self.game).rules)  # which checks them all
        if not isinstance(self.mix, Mapping | None):
            raise BadType(f'mix must be like {{"omnibus": 0.2}}, not {self.mix!r:.40}.')
        if self.mix and self.start is not None:
            raise BadValue("An endgame has one set of rules, so start cannot be used with a mix.")
        tables = self.tables or self.DEFAULTS["tables"]
        if min(count for count, _ in self.games(tables)) < 1:
            raise BadValue(
                "Each game of the mix, and the run's own, needs at least one of the "
                f"{tables} tables. The shares must add up to less than 1."
            )

    @classmethod
    def load(cls, path: FilePath, **settings: Any) -> Self:
        """Read settings from a file.

        Args:
            path: A run's `config.json`, or a TOML file of the same keys.
            **settings: Settings that win over the file's. Either budget replaces both of its own.

        Returns:
            The config.

        Raises:
            ValueError: If the file has an unknown key or is for another method. Also if it names
                your own code and that keyword is not given, as a name in a file is never imported.

        Examples:
            >>> from pathlib import Path
            >>> from hearts_baselines.ppo import PPOConfig
            >>> _ = Path("short.toml").write_text("steps = 1000")
            >>> config = PPOConfig.load("short.toml", seed=1)
            >>> config.steps, config.seed
            (1000, 1)
        """
        stored = read_config(path)
        package, _, method = cls.__module__.partition(".")
        if (theirs := stored.pop("method", method)) != method and package == __package__:
            raise BadValue(f"{path} is for the method {theirs!r}, and not for {cls.__name__}.")
        if name := code_not_given(stored, settings):
            raise BadValue(
                f"{path} names your own code ({stored[name]!r}), and a name in a file is never "
                f"imported. Give {name}= as a keyword too."
            )
        return cls.from_settings(overridden(stored, settings))

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any]) -> Self:
        """From names and values that were typed, and so may be misspelt."""
        defaults = {field.name: field.default for field in dataclasses.fields(cls)}
        settings = dict(settings)
        kind = f"{cls.__name__.removesuffix('Config').lower()} setting".strip()
        for name, value in settings.items():
            default = defaults[one_of(kind, name, defaults)]
            if isinstance(value, list) and isinstance(default, tuple):  # files have no tuples
                settings[name] = tuple(value)
            if isinstance(value, str) and isinstance(default, bool):  # "False" would be true
                raise BadValue(f"{name} must be true or false, not {value!r}.")
        return cls(**settings)

    def check_numbers(self, *names: str, most: float = math.inf, may_be_zero: bool = True) -> None:
        """Refuse bad numbers in `__post_init__`. A setting that is left as `AUTO` passes.

        Args:
            *names: The settings, each of which must be a finite number of at least 0.
            most: The largest value that is allowed.
            may_be_zero: Whether 0 is allowed.

        Raises:
            ValueError: If one is not such a number.
        """
        for name in names:
            if not self._is_auto(name):
                (number if may_be_zero else positive)(name, getattr(self, name), most)

    def check_choice(self, name: str, choices: Sequence[str]) -> None:
        """Refuse a bad choice in `__post_init__`. A setting that is left as `AUTO` passes.

        Args:
            name: The setting.
            choices: The values that it may have.

        Raises:
            ValueError: If it has another.
        """
        if not self._is_auto(name):
            one_of(name, getattr(self, name), choices)

    def _is_auto(self, name: str) -> bool:
        return name in self.DEFAULTS and getattr(self, name) is AUTO

    @property
    def game(self) -> dict[str, Any]:
        """The keywords of `Tables` that say what is played and what it pays."""
        dense = self.reward != "win" if self.dense is None else self.dense
        played = {"rules": self.rules, "episode": self.episode, "start": self.start}
        return played | {"reward": self.reward, "dense": dense}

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
        """The run's own rules, and then the others of its mix."""
        return tuple(dict.fromkeys(game["rules"] for _, game in self.games(1)))

    @property
    def longest_episode(self) -> str:
        """`match` if any of the games is one, since the network then learns to read totals."""
        episodes = {game["episode"] for _, game in self.games(1)}
        return "match" if "match" in episodes else "hand"

    @property
    def stages(self) -> tuple[PolicySpec, ...]:
        """The opponents of each stage: `against`, and then those of `then`."""
        return (self.against, *self.then)

    @property
    def round_length(self) -> int:
        """The updates in a round. It outlasts an episode, so that the last rewards are paid."""
        matches = [game["rules"] for _, game in self.games(1) if game["episode"] == "match"]
        hands = max((min(r.target // SLOWEST_PACE + 1, r.max_hands) for r in matches), default=1)
        return max(self.round_updates, math.ceil(hands * MOVES / self.horizon))

    def as_json(self) -> dict[str, Any]:
        """The settings as plain values, for a file or a tracker of experiments.

        Returns:
            A value for each field. An object, such as a policy or a network, gets a `<label>`.
        """
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        plain["dense"] = bool(self.game["dense"])
        plain["rules"] = dataclasses.asdict(make_rules(self.rules))
        plain["mix"] = dict(self.mix) if self.mix else None
        if isinstance(self.start, Endgame) and self.start.name in SHIPPED:
            plain["start"] = self.start.name
        plain["against"], *plain["then"] = map(_policy_label, self.stages)
        plain["start_from"] = _policy_label(self.start_from)
        plain |= {name: _label(plain[name]) for name in ("encoder", "network")}
        return json.loads(json.dumps(plain, default=_plain))  # as a resumed run will read them


def _endgame(start: EndgameSpec) -> Endgame:
    try:
        return Endgame(start)
    except BadValue as error:
        if not isinstance(start, str):
            raise
        raise BadValue(f"{error} To train a network further, use --start-from.") from None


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
