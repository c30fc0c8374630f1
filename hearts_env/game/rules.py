"""The choice of rules, and how it is written into a table."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from hearts_env.common.errors import BadValue, checks_keywords, one_of, true_or_false, whole_number
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import SEATS
from hearts_env.engine.state import DIRECTIONS, EPISODES, LONGEST_CYCLE, MOONS, RULE_FLAGS, TABLE

LARGEST_LIMIT = 1_000_000  # of `target` and `max_hands`, so that totals fit 32 bits
LOWEST_TOTAL = -100 * LARGEST_LIMIT


@dataclasses.dataclass(frozen=True)
class Rules:
    """A choice of rules. The defaults are the `standard` preset.

    Wherever `rules` is taken, you may give a `Rules`, a preset's name, or a dict of the fields that
    differ from `standard`. On the command line the dict is JSON, as in `--rules '{"target": 50}'`.
    These are the presets:

    - `standard`, also named `microsoft`, has the defaults below.
    - `loadstar` passes left, across, right and then holds.
    - `omnibus` scores J♦ as −10, and a moon needs that card too. The shooter then scores −10 and
      the others 26.
    - `openspiel` lets Q♠ break hearts, as OpenSpiel does by default.

    The last seven fields have the names and meanings that they have in OpenSpiel.

    Args:
        pass_cycle: The direction of each hand's pass in turn, up to 16 of `"left"`, `"right"`,
            `"across"` and `"hold"`. `("hold",)` turns passing off. A single hand draws its
            direction evenly from the cycle.
        target: The total that ends a match.
        max_hands: A match is truncated after this many hands.
        moon: What taking all the hearts and Q♠ scores. `"add"` gives 26 to each other seat,
            `"subtract"` takes 26 from the shooter, and `"off"` counts the cards as usual.
        moon_needs_jd: Whether a moon needs J♦ as well.
        jd_bonus: Whether J♦ scores −10.
        qs_breaks_hearts: Whether playing Q♠ breaks hearts.
        must_break_hearts: Whether a heart may not be led until one has been played, unless the hand
            holds only hearts.
        no_pts_on_first_trick: Whether hearts and Q♠ are barred from the first trick, unless the
            hand holds nothing else.
        can_lead_any_club: Whether the holder of 2♣ may open with any club.
        can_lead_hearts_instead_of_qs: Whether a hand of Q♠ and unbroken hearts may lead a heart.
            Otherwise it must lead Q♠.
        avoid_all_tricks_bonus: Whether taking no trick scores −5, unless someone shoots the moon.

    Raises:
        ValueError: A field has a value that it cannot take.
        TypeError: A keyword is not one of the fields.

    Examples:
        >>> from hearts_env import Game, Rules
        >>> Game({"target": 50}).rules == Rules(target=50)
        True
    """

    pass_cycle: tuple[str, ...] = ("left", "right", "across", "hold")
    target: int = 100
    max_hands: int = 100
    moon: str = "add"
    moon_needs_jd: bool = False
    jd_bonus: bool = False
    qs_breaks_hearts: bool = False
    must_break_hearts: bool = True
    no_pts_on_first_trick: bool = True
    can_lead_any_club: bool = False
    can_lead_hearts_instead_of_qs: bool = False
    avoid_all_tricks_bonus: bool = False

    def __post_init__(self) -> None:
        cycle = self.pass_cycle
        if not isinstance(cycle, list | tuple) or not 1 <= len(cycle) <= LONGEST_CYCLE:
            raise BadValue(
                f"pass_cycle must be a list of 1 to {LONGEST_CYCLE} directions, "
                f"such as ['left', 'hold'], not {cycle!r:.60}."
            )
        checked = {
            "pass_cycle": tuple(one_of("direction", name, DIRECTIONS) for name in cycle),
            "target": whole_number("target", self.target, 1, LARGEST_LIMIT),
            "max_hands": whole_number("max_hands", self.max_hands, 1, LARGEST_LIMIT),
            "moon": one_of("moon rule", self.moon, MOONS),
            **{flag: true_or_false(flag, getattr(self, flag)) for flag in RULE_FLAGS},
        }
        vars(self).update(checked)


Rules.__init__ = checks_keywords(Rules.__init__)  # type: ignore[method-assign]

RulesSpec: TypeAlias = str | Mapping[str, Any] | Rules

PRESETS = {
    "standard": Rules(),
    "microsoft": Rules(),
    "loadstar": Rules(pass_cycle=("left", "across", "right", "hold")),
    "omnibus": Rules(jd_bonus=True, moon_needs_jd=True),
    "openspiel": Rules(qs_breaks_hearts=True),
}


def make_rules(rules: RulesSpec) -> Rules:
    """Rules from a preset's name, or from a dict of the fields that differ from `standard`."""
    if isinstance(rules, Rules):
        return rules
    if isinstance(rules, Mapping):
        fields = [field.name for field in dataclasses.fields(Rules)]
        return Rules(**{one_of("rules field", name, fields): rules[name] for name in rules})
    return PRESETS[one_of("rules preset", rules, PRESETS)]


@functools.lru_cache(maxsize=64)
def describe_rules(rules: Rules) -> str | dict[str, Any]:
    """A preset's name, or else the fields that differ from `standard`."""
    for name, preset in PRESETS.items():
        if rules == preset:
            return name
    standard = dataclasses.asdict(Rules())
    return {
        key: value for key, value in dataclasses.asdict(rules).items() if value != standard[key]
    }


def place_in_cycle(rules: Rules, direction: str) -> int:
    """After a direction that the cycle lacks, the cycle starts from its beginning."""
    cycle = rules.pass_cycle
    return cycle.index(direction) if direction in cycle else len(cycle) - 1


def set_totals(tables: Rows, scores: Any) -> None:
    """Give a table that has begun an episode the totals of a match that is under way."""
    if scores is None:
        return
    if not isinstance(scores, Sequence | np.ndarray) or len(scores) != SEATS:
        raise BadValue(f"scores must be 4 totals, starting with North's, not {scores!r:.60}.")
    table = tables[0]
    totals = [whole_number("A total", total, LOWEST_TOTAL) for total in scores]
    if not any(totals):
        return
    if not table["is_match"]:
        raise BadValue("scores need episode='match'.")
    if max(totals) >= table["target"]:
        raise BadValue(f"A total of {max(totals)} has ended a match to {table['target']}.")
    table["scores"] = totals
    # Bots and records take a match's first hand to start level, so this one is numbered second.
    table["hand_index"] = table["first_hand"] = 1


def blank_tables(n: int, rules: Rules, episode: str) -> Rows:
    """Tables that know their rules and have yet to be seeded and dealt."""
    blank = _blank_table(rules, one_of("episode", episode, EPISODES))
    return np.frombuffer(bytearray(blank) * n, TABLE)


@functools.lru_cache(maxsize=64)
def _blank_table(rules: Rules, episode: str) -> bytes:
    table = np.zeros(1, TABLE)
    for name in ("target", "max_hands", *RULE_FLAGS):
        table[name] = getattr(rules, name)
    table["is_match"] = episode == "match"
    table["moon"] = MOONS.index(rules.moon)
    table["cycle_length"] = len(rules.pass_cycle)
    table["pass_cycle"][0, : len(rules.pass_cycle)] = [*map(DIRECTIONS.index, rules.pass_cycle)]
    return table.tobytes()
