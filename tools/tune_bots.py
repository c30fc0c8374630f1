"""Tune a bot's weights by evolution strategies, and write them back to weights.toml.

Each trial plays the same fresh deals with the weights nudged one way and then the opposite way,
against an opponent drawn from a mix. docs/opponents.md gives the commands.
"""

import dataclasses
import tomllib
from collections.abc import Sequence
from typing import Any

import click
import numpy as np
from numpy.typing import NDArray

from hearts_env.arena import duplicate as column
from hearts_env.arena.duplicate import Duplicate
from hearts_env.bots.weights import WEIGHTS_FILES
from hearts_env.cli.console import notice, progress_bar
from hearts_env.policies import Policy, make_policy
from hearts_env.policies.levels import CompiledBot
from hearts_env.rules import make_rules

WEIGHTS_FILE = WEIGHTS_FILES[0]
FIRST_TUNING_SEED = 1_000_000  # published figures use seeds below this
TRIALS_A_STEP = 32
SEATS = 2  # alone, a bot learns to gamble on moons that only weak opponents allow
DEALS_A_TRIAL = 256
HANDS_A_MATCH = 11
MOMENTUM, MEMORY = 0.7, 0.98  # Adam's two decays
SHOOTERS_DARING = 2.0
SMALLEST_NUDGE = {"alarm": 0.15, "moon": 0.3}  # these sections work on a smaller scale than 0.6
HEADER = "# The weight of each consideration, by level and section. Tuned by tools/tune_bots.py.\n"

Vector = NDArray[np.float64]


@dataclasses.dataclass(frozen=True)
class Part:
    """What some of the weights are for, and so which games they are tuned on."""

    rules: str
    episode: str
    section: str | None  # None for every section that no other part names


PARTS = {
    "hand": Part("standard", "hand", None),
    "jack": Part("omnibus", "hand", "jack"),
    "match": Part("standard", "match", "match"),
}


class Knobs:
    """The weights that are being tuned, as one vector."""

    def __init__(self, level: str, part: Part) -> None:
        self.level, self.file = level, tomllib.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
        named = {other.section for other in PARTS.values()}
        self.names = [
            (section, name)
            for section, weights in self.file[level].items()
            for name in weights
            if part.section == (section if section in named else None)
        ]
        values = [np.atleast_1d(self.file[level][section][name]) for section, name in self.names]
        self._sizes = [len(value) for value in values]
        self.start = np.concatenate(values)
        floors = [SMALLEST_NUDGE.get(section, 0.6) for section, _ in self.names]
        self.scale = np.repeat(floors, self._sizes) + 0.4 * np.abs(self.start)
        self._places = self._find_places()

    def _by_name(self, vector: Vector) -> list[tuple[tuple[str, str], Vector]]:
        return list(zip(self.names, np.split(vector, np.cumsum(self._sizes)[:-1]), strict=True))

    def _find_places(self) -> NDArray[np.intp]:
        """Where each knob lies in a bot's record, seen as a row of floats."""
        probe = np.zeros_like(CompiledBot(self.level, 0).packed)
        for (section, name), marks in self._by_name(np.arange(1.0, len(self.start) + 1)):
            probe[self.level][section][name] = marks
        return np.argsort(probe.view(np.float64))[-len(self.start) :]

    def bot(self, vector: Vector) -> CompiledBot:
        bot = CompiledBot(self.level, 0)
        bot.packed.view(np.float64)[self._places] = vector
        return bot

    def save(self, vector: Vector) -> None:
        for (section, name), values in self._by_name(vector.round(2) + 0.0):
            weights = self.file[self.level][section]
            weights[name] = values.tolist() if isinstance(weights[name], list) else values.item()
        WEIGHTS_FILE.write_text(HEADER + _as_toml(self.file), encoding="utf-8")


def _as_toml(levels: dict[str, Any]) -> str:
    return "".join(
        f"\n[{level}.{section}]\n"
        + "".join(f"{name} = {weight}\n" for name, weight in weights.items())
        for level, sections in levels.items()
        for section, weights in sections.items()
    )


def moon_shooter() -> Policy:
    """`advanced`, but it goes for every moon that is at all plausible."""
    shooter = CompiledBot("advanced", 0)
    for name in ("base", "before_pass"):
        shooter.packed["advanced"]["moon"][name] += SHOOTERS_DARING
    return shooter


def read_mix(shares: Sequence[str]) -> tuple[list[Policy | None], Vector]:
    """Opponents and their chances from POLICY=SHARE pairs. None stands for the bot itself."""
    names, _, weights = zip(*(share.rpartition("=") for share in shares), strict=True)
    special = {"self": None, "shooter": moon_shooter()}
    chances = np.array(weights, float)
    opponents = [special[name] if name in special else make_policy(name) for name in names]
    return opponents, chances / chances.sum()


def strength(series: Duplicate, bot: Policy, opponent: Policy, numbers: range) -> float:
    """The edge, or in matches the percentage won."""
    totals = series.play(bot, [opponent] * SEATS, numbers).sum(axis=0)
    if series.episode == "match":
        return 100 * totals[column.WINS] / totals[column.WIN_UNIT]
    return totals[column.MARGIN] / totals[column.MARGIN_UNIT]


@click.command()
@click.argument("level", type=click.Choice(["intermediate", "advanced"]))
@click.option("--against", multiple=True, required=True, metavar="POLICY=SHARE")
@click.option("--part", "part_name", type=click.Choice(list(PARTS)), default="hand")
@click.option("--steps", default=200, show_default=True)
@click.option("--nudge", default=0.3, show_default=True, help="A trial's size, in scales.")
@click.option("--rate", default=0.06, show_default=True, help="The first step's size, in scales.")
@click.option("--seed", default=0, show_default=True)
def main(
    level: str,
    against: Sequence[str],
    part_name: str,
    steps: int,
    nudge: float,
    rate: float,
    seed: int,
) -> None:
    """Tune LEVEL from its present weights. A POLICY may also be `self` or `shooter`."""
    part, random = PARTS[part_name], np.random.default_rng(seed)
    knobs, (opponents, chances) = Knobs(level, part), read_mix(against)
    deals = DEALS_A_TRIAL // (HANDS_A_MATCH if part.episode == "match" else 1)
    series = Duplicate(
        deals, SEATS, FIRST_TUNING_SEED + seed, make_rules(part.rules), part.episode, 1
    )
    weights, (mean, square), played = knobs.start.copy(), np.zeros((2, len(knobs.start))), 0
    with progress_bar("Steps", steps) as advance:
        for step in range(steps):
            slope, itself = np.zeros_like(weights), knobs.bot(weights)
            for drawn in random.choice(len(opponents), TRIALS_A_STEP, p=chances):
                direction = random.choice([-1.0, 1.0], len(weights))
                numbers, played = range(played, played + deals), played + deals
                for sign in (1, -1):
                    bot = knobs.bot(weights + sign * nudge * knobs.scale * direction)
                    opponent = opponents[drawn] or itself
                    slope += sign * direction * strength(series, bot, opponent, numbers)
            mean = MOMENTUM * mean + (1 - MOMENTUM) * slope
            square = MEMORY * square + (1 - MEMORY) * slope**2
            spread = np.sqrt(square / (1 - MEMORY ** (step + 1))) + 1e-9
            weights += rate * (1 - step / steps) * knobs.scale * mean / spread
            advance(1)
    knobs.save(weights)
    notice(f"Tuned {len(weights)} weights on {played:,} deals and wrote {WEIGHTS_FILE}.")


if __name__ == "__main__":
    main()
