"""Tune a bot's weights, and write them back to its version's file.

Each trial of evolution strategies plays the same fresh deals with the weights nudged one way and
then the opposite way, against an opponent drawn from a mix.

The tool starts from the weights in the file and overwrites them, so run it in a scratch clone. A
released bot's play is fixed, and new weights belong in a new version. It plays seeds from 1,000,000
up, which no published figure uses. These commands move the `-v0` weights on, and do not recreate
the file:

    hearts train --against advanced-v0 --steps 3000000 --seed 100 --out runs/exploiter
    hearts train --against self --steps 60000000 --out runs/self
    python tools/tune_bots.py intermediate-v0 --against beginner=1 --against self=1 \\
        --against advanced-v0=1
    python tools/tune_bots.py advanced-v0 --rate 0.045 --against self=62 --against shooter=9 \\
        --against intermediate=5 --against runs/exploiter/policy.safetensors=10 \\
        --against runs/self/policy.safetensors=14
    python tools/tune_bots.py advanced-v0 --part jack --against self=3 --against intermediate=1
    python tools/tune_bots.py advanced-v0 --part match --nudge 0.8 --against self=3 \\
        --against intermediate=1

Keep the share of the lower levels small. They never stop a moon, so a bot that is tuned mostly
against them learns to gamble on moons and then loses to good players. `keep_hearts.spoiler` is not
tuned, since between −0.45 and 0.7 it makes no measurable difference to the edge, and the higher
values concede fewer moons. With four or more other spades the bots keep Q♠, however long the suit
is, because making them pass her gained nothing in 15,000 deals. With exactly three the choice is
close, so it is left to the rest of the hand.

`advanced-v1` has too many weights for evolution strategies. Starting from those of `advanced-v0`,
its card play was fitted by gradient to the probabilities that `expert-v0` gives each card in the
bot's own positions, under `standard` rules. Every card of a decision that bore on a moon was also
played out, and a rival's moon counted as a heavy extra loss. Its opponents were itself, `expert-v0`
and a specialist against `advanced-v0`, but never `advanced-v0`. The code for that fit is not
included. Its weights for J♦ and for matches were then tuned here:

    python tools/tune_bots.py advanced-v1 --part jack --steps 20 --rate 0.3 --against self=1
    python tools/tune_bots.py advanced-v1 --part match --steps 20 --rate 0.3 --nudge 0.8 \\
        --against self=1

A specialist is `expert-v0` trained further against one bot. The more it gains on `expert-v0`, the
more of an edge over that bot can come from the bot's faults. To measure that:

    hearts train --start-from expert-v0 --against BOT --steps 4000000 --set warmup=0 \\
        --set evaluations=0 --deals 0 --out runs/specialist
    hearts compare runs/specialist/policy.safetensors expert-v0 --against BOT --deals 10000 \\
        --seed 2027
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
from hearts_env.bots.weights import WEIGHTS_FILES, pack
from hearts_env.cli.console import progress_bar
from hearts_env.common.notices import notice
from hearts_env.game.rules import make_rules
from hearts_env.policies import Policy, make_policy
from hearts_env.policies.levels import CompiledBot

FIRST_TUNING_SEED = 1_000_000  # published figures use seeds below this
TRIALS_A_STEP = 32
OWN_SEATS = 2  # alone, a bot learns to gamble on moons that only weak opponents allow
DEALS_A_TRIAL = 256
HANDS_A_MATCH = 11
MOMENTUM, MEMORY = 0.7, 0.98  # Adam's two decays
SHOOTERS_MOON_BIAS = 2.0
SMALLEST_NUDGE = {"alarm": 0.15, "moon": 0.3}  # these sections work on a smaller scale than 0.6
HEADER = "# The weight of each consideration, by level and section. Tuned by tools/tune_bots.py.\n"
TABLES = """\
# A table has a weight for each stage of a hand. In its rows no seat has points, a rival alone may
# shoot, this seat alone may, and nobody may. In its columns Q♠ is unseen, is held, and is played.
"""
LEVELS = {
    "intermediate-v0": ("intermediate", 0),
    "advanced-v0": ("advanced", 0),
    "advanced-v1": ("advanced", 1),
}

Sections = dict[str, dict[str, Any]]
Vector = NDArray[np.float64]
Mix = tuple[list[Policy | None], Vector]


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


class TunedWeights:
    """The weights that are being tuned, as one vector. Tables by stage are left as they are."""

    def __init__(self, level: str, sections: Sections, part: Part) -> None:
        self.level, self.sections = level, sections
        named = {"care", *(other.section for other in PARTS.values())}
        self.names = [
            (section, name)
            for section, weights in sections.items()
            for name, weight in weights.items()
            if part.section == (section if section in named else None) and np.ndim(weight) < 2
        ]
        values = [np.atleast_1d(sections[section][name]) for section, name in self.names]
        self._sizes = [len(value) for value in values]
        self.start = np.concatenate(values)
        floors = [SMALLEST_NUDGE.get(section, 0.6) for section, _ in self.names]
        self.scale = np.repeat(floors, self._sizes) + 0.4 * np.abs(self.start)

    def set_to(self, vector: Vector) -> None:
        values = np.split(vector, np.cumsum(self._sizes)[:-1])
        for (section, name), weight in zip(self.names, values, strict=True):
            self.sections[section][name] = weight.squeeze()

    def bot(self, vector: Vector) -> CompiledBot:
        self.set_to(vector)
        bot = CompiledBot(self.level, 0)
        bot.packed[self.level] = pack(self.sections)[: bot.packed[self.level].size]
        return bot


def read_weights(version: int) -> dict[str, Sections]:
    return tomllib.loads(WEIGHTS_FILES[version].read_text(encoding="utf-8"))


def write_weights(version: int, levels: dict[str, Sections]) -> None:
    lines = [HEADER + TABLES * (version > 0)]
    for level, sections in levels.items():
        for section, weights in sections.items():
            lines.append(f"\n[{level}.{section}]\n")
            for name, weight in weights.items():
                rounded = np.array(weight, float).round(2) + 0.0
                lines.append(f"{name} = {rounded.tolist()}\n")
    WEIGHTS_FILES[version].write_text("".join(lines), encoding="utf-8")


def moon_shooter(version: int) -> Policy:
    """That version of `advanced`, but it goes for every moon that is at all plausible."""
    shooter = CompiledBot("advanced", 0, version)
    for name in ("base", "before_pass"):
        shooter.packed["advanced"]["moon"][name] += SHOOTERS_MOON_BIAS
    return shooter


def read_mix(shares: Sequence[str], version: int) -> Mix:
    """Opponents and their chances from POLICY=SHARE pairs. None stands for the bot itself."""
    names, _, weights = zip(*(share.rpartition("=") for share in shares), strict=True)
    special = {"self": None, "shooter": moon_shooter(version)}
    chances = np.array(weights, float)
    opponents = [special[name] if name in special else make_policy(name) for name in names]
    return opponents, chances / chances.sum()


def strength(series: Duplicate, bot: Policy, opponent: Policy, numbers: range) -> float:
    """The edge, or in matches the percentage won."""
    totals = series.play(bot, [opponent] * OWN_SEATS, numbers).sum(axis=0)
    if series.episode == "match":
        return 100 * totals[column.WINS] / totals[column.WIN_UNIT]
    return totals[column.MARGIN] / totals[column.MARGIN_UNIT]


def evolve(
    tuned: TunedWeights, part: Part, mix: Mix, steps: int, nudge: float, rate: float, seed: int
) -> None:
    (opponents, chances), random = mix, np.random.default_rng(seed)
    deals = DEALS_A_TRIAL // (HANDS_A_MATCH if part.episode == "match" else 1)
    series = Duplicate(
        deals, OWN_SEATS, FIRST_TUNING_SEED + seed, make_rules(part.rules), part.episode, 1
    )
    weights, (mean, square), played = tuned.start.copy(), np.zeros((2, len(tuned.start))), 0
    with progress_bar("Steps", steps) as advance:
        for step in range(steps):
            slope, itself = np.zeros_like(weights), tuned.bot(weights)
            for drawn in random.choice(len(opponents), TRIALS_A_STEP, p=chances):
                direction = random.choice([-1.0, 1.0], len(weights))
                numbers, played = range(played, played + deals), played + deals
                for sign in (1, -1):
                    bot = tuned.bot(weights + sign * nudge * tuned.scale * direction)
                    opponent = opponents[drawn] or itself
                    slope += sign * direction * strength(series, bot, opponent, numbers)
            mean = MOMENTUM * mean + (1 - MOMENTUM) * slope
            square = MEMORY * square + (1 - MEMORY) * slope**2
            spread = np.sqrt(square / (1 - MEMORY ** (step + 1))) + 1e-9
            weights += rate * (1 - step / steps) * tuned.scale * mean / spread
            advance(1)
    tuned.set_to(weights)
    notice(f"Tuned {len(weights)} weights on {played:,} deals.")


@click.command()
@click.argument("name", type=click.Choice(list(LEVELS)))
@click.option("--against", multiple=True, required=True, metavar="POLICY=SHARE")
@click.option("--part", type=click.Choice(list(PARTS)), default="hand")
@click.option("--steps", default=200, show_default=True)
@click.option("--nudge", default=0.3, show_default=True, help="A trial's size, in scales.")
@click.option("--rate", default=0.06, show_default=True, help="The first step's size, in scales.")
@click.option("--seed", default=0, show_default=True)
def main(name: str, against: Sequence[str], part: str, **settings: Any) -> None:
    """Tune the bot NAME from its present weights. A POLICY may also be `self` or `shooter`."""
    level, version = LEVELS[name]
    levels, mix = read_weights(version), read_mix(against, version)
    evolve(TunedWeights(level, levels[level], PARTS[part]), PARTS[part], mix, **settings)
    write_weights(version, levels)
    notice(f"Wrote {WEIGHTS_FILES[version]}.")


if __name__ == "__main__":
    main()
