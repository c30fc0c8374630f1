"""The settings that both trainers share. Each trainer's own dataclass extends them."""

import dataclasses
import math
import os
from typing import Any

from hearts_env.encoders import EncoderSpec
from hearts_env.engine.state import EPISODES, REWARDS
from hearts_env.errors import one_of, true_or_false, whole_number
from hearts_env.machine import MOST_THREADS
from hearts_env.policies import NAMES, PolicySpec, name_of
from hearts_env.records.replaying import MOVES
from hearts_env.rules import RulesSpec, make_rules

SELF, LEAGUE = "self", "league"
OPTIMIZERS = ("soap", "adam")
PRECISIONS = ("auto", "fp32", "bf16")

BUDGETS = ("minutes", "steps")

# What a resumed run may change.
ADJUSTABLE = (*BUDGETS, "device", "precision", "threads", "evaluations", "curve_deals")

# The whole-number settings, and the least of each.
COUNTS = ("steps", "width", "depth", "tables", "horizon", "round_updates", "minibatch", "epochs")
LEAST = dict.fromkeys((*COUNTS, "curve_deals", "threads"), 1) | {"seed": 0, "evaluations": 0}

SLOWEST_PACE = 4  # points a seat and hand, where J♦ scores


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config:
    # The run ends at whichever budget it meets first. A step is one decision by the learner.
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0

    against: PolicySpec = SELF  # any policy, "self" or "league"
    rules: RulesSpec = "standard"
    episode: str = "hand"
    encoder: EncoderSpec | None = None  # None: tokens for the sequence network, and else compact
    reward: str = "relative"
    dense: bool | None = None  # None: wherever the reward allows it
    win_bonus: float = 0  # paid to the winner of each episode, on top of the reward

    network: str = "cards"
    width: int = 128
    depth: int = 1
    start_from: str | os.PathLike[str] | None = None  # a run's folder, a checkpoint or "expert"

    tables: int = 1024  # for each worker
    horizon: int = 32  # steps at each table between updates
    round_updates: int = 32  # the fewest updates between fresh tables, and league snapshots
    minibatch: int = 2048
    epochs: int = 1
    optimizer: str = "soap"
    learning_rate: float = 8e-3  # falls in a straight line to 0
    weight_decay: float = 0.01
    trace: float = 0.65  # λ, for each time round the table

    evaluations: int = 10  # points on the learning curve, evenly spaced
    curve_deals: int = 500
    device: str = "cpu"
    precision: str = "auto"
    threads: int = 1  # networks this small gain little from more, and stall if a core is busy

    def __post_init__(self) -> None:
        if self.minutes is None and self.steps is None:
            raise ValueError("Give the run a budget: --minutes, --steps or both.")
        if self.minutes is not None and number("minutes", self.minutes) == 0:
            raise ValueError("minutes must be more than 0.")
        for name, least in LEAST.items():
            if name != "steps" or self.steps is not None:
                object.__setattr__(self, name, whole_number(name, getattr(self, name), least))
        whole_number("threads", self.threads, 1, MOST_THREADS)
        number("learning_rate", self.learning_rate)
        number("weight_decay", self.weight_decay)
        number("win_bonus", self.win_bonus)
        number("trace", self.trace, most=1)
        against = self.against
        if isinstance(against, str) and against.isidentifier() and not os.path.exists(against):
            one_of("opponent", against, (*NAMES, SELF, LEAGUE))
        if not isinstance(self.start_from, str | os.PathLike | None):
            raise TypeError(f"start_from must be a path or 'expert', not {self.start_from!r:.40}.")
        one_of("episode", self.episode, EPISODES)
        one_of("reward", self.reward, REWARDS)
        one_of("optimizer", self.optimizer, OPTIMIZERS)
        one_of("precision", self.precision, PRECISIONS)
        if self.dense is not None:
            true_or_false("dense", self.dense)
        object.__setattr__(self, "rules", make_rules(self.rules))

    @property
    def pays_densely(self) -> bool:
        return self.reward != "win" if self.dense is None else bool(self.dense)

    @property
    def chosen_encoder(self) -> EncoderSpec:
        usual = "tokens" if self.network == "sequence" else "compact"
        return usual if self.encoder is None else self.encoder

    @property
    def round_length(self) -> int:
        """In updates. A round outlasts an episode, whose last rewards would else never be paid."""
        rules, hands = make_rules(self.rules), 1
        if self.episode == "match":
            hands = min(rules.target // SLOWEST_PACE + 1, rules.max_hands)
        return max(self.round_updates, math.ceil(hands * MOVES / self.horizon))

    def as_json(self) -> dict[str, Any]:
        """Plain values only. A policy or an encoder given as an object gets a label."""
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        plain |= {"dense": self.pays_densely, "encoder": self.chosen_encoder}
        rules = dataclasses.asdict(make_rules(self.rules))
        plain["rules"] = rules | {"pass_cycle": list(rules["pass_cycle"])}
        for name in ("against", "encoder", "start_from"):
            if isinstance(plain[name], os.PathLike):
                plain[name] = os.fspath(plain[name])
            elif not isinstance(plain[name], str | None):
                plain[name] = f"<{name_of(plain[name])}>"
        return plain


def number(name: str, value: object, most: float = math.inf) -> float:
    if isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most:
        return value
    span = "of at least 0" if most == math.inf else f"from 0 to {most}"
    raise ValueError(f"{name} must be a number {span}, not {value!r}.")
