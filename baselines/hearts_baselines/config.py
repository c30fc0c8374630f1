"""The settings that both trainers share. Each trainer's own dataclass extends them."""

import dataclasses
import math
import os
from typing import Any

from hearts_env.encoders import EncoderSpec
from hearts_env.engine.state import EPISODES, REWARDS
from hearts_env.errors import one_of, true_or_false, whole_number
from hearts_env.machine import MOST_THREADS
from hearts_env.policies import NAMES, PolicySpec
from hearts_env.rules import RulesSpec, make_rules

SELF, LEAGUE = "self", "league"
OPTIMIZERS = ("soap", "adam")
PRECISIONS = ("auto", "fp32", "bf16")

# What a resumed run may change.
ADJUSTABLE = ("minutes", "steps", "device", "precision", "threads", "evaluations", "curve_deals")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Config:
    # The run ends at whichever budget it meets first. A step is one decision by the learner.
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0

    against: PolicySpec = SELF  # any policy, "self" or "league"
    rules: RulesSpec = "standard"
    episode: str = "hand"
    encoder: EncoderSpec = ""  # by default tokens for the sequence network, and compact otherwise
    reward: str = "relative"
    dense: bool | None = None  # None: wherever the reward allows it
    win_bonus: float = 0  # paid to the winner of each episode, on top of the reward

    network: str = "cards"
    width: int = 128
    depth: int = 1
    start_from: str | os.PathLike[str] | None = None  # a checkpoint of that network, or "expert"

    tables: int = 1024  # for each worker
    horizon: int = 32  # steps at each table between updates
    round_updates: int = 32  # updates between fresh tables, and between league snapshots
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
        if self.steps is not None:
            whole_number("steps", self.steps, 1)
        whole_number("threads", self.threads, 1, MOST_THREADS)
        for name in ("tables", "horizon", "round_updates", "minibatch", "epochs", "curve_deals"):
            whole_number(name, getattr(self, name), 1)
        whole_number("seed", self.seed, 0)
        whole_number("evaluations", self.evaluations, 0)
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
        dense = self.reward != "win" if self.dense is None else true_or_false("dense", self.dense)
        object.__setattr__(self, "dense", dense)
        if self.encoder == "":
            object.__setattr__(
                self, "encoder", "tokens" if self.network == "sequence" else "compact"
            )
        object.__setattr__(self, "rules", make_rules(self.rules))

    def as_json(self) -> dict[str, Any]:
        """Plain values only. A policy or an encoder given as an object is named by its type."""
        plain = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        rules = dataclasses.asdict(make_rules(self.rules))
        plain["rules"] = rules | {"pass_cycle": list(rules["pass_cycle"])}
        for name in ("against", "encoder", "start_from"):
            if isinstance(plain[name], os.PathLike):
                plain[name] = os.fspath(plain[name])
            elif not isinstance(plain[name], str | None):
                plain[name] = f"<{type(plain[name]).__name__}>"
        return plain


def number(name: str, value: object, most: float = math.inf) -> float:
    if isinstance(value, int | float) and math.isfinite(value) and 0 <= value <= most:
        return value
    span = "of at least 0" if most == math.inf else f"from 0 to {most}"
    raise ValueError(f"{name} must be a number {span}, not {value!r}.")
