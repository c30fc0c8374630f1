"""How each seat has played in this hand: carefully, by fixed habits, or at random.

The network's own output weights read a careful player. Four more sets of them, the heads, use the
same hidden layer. Two tell a seat's style from the cards that it has shown, and two read a seat of
either other style. `tools/fit_styles.py` learns them.
"""

from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import OTHERS
from hearts_env.belief.events import GAINS, Event, hand_rows
from hearts_env.belief.network import (
    ROW,
    UNITS,
    ZERO,
    Scorer,
    clear_row,
    rows_of,
    sum_held,
    sum_inputs,
)
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import add_up, scratch
from hearts_env.compiler.memory import CACHE_LINE, Rows, dtype_of
from hearts_env.engine.randomness import exp

CAREFUL, HABITUAL, RANDOM = range(STYLES := 3)
# The head that tells a style, or reads it, is one of these plus the style.
TELLING, READING, HEAD_COUNT = -HABITUAL, STYLES - 1 - HABITUAL, 2 * (STYLES - 1)
# The prior leans to random play, as trusting a careless seat costs more than doubting a good one.
PRIOR = np.array([0.3, 0.2, 0.5])
ALIKE = 0.6  # the prior chance that the other three seats share one style
DOUBT = 0.35  # a seat is read as random until another style has at least this chance
MOST_EVIDENCE = 20.0  # in nats, within the range of `exp`

HEADS = rows_of(np.load(Path(__file__).with_name("styles-v1.npy")))  # (4 * GAINS, UNITS) float16


class Styles:
    head: Annotated[Any, ROW]
    evidence: Annotated[NDArray, "f8", (OTHERS, STYLES)]  # for a style, against a careful one
    alone: Annotated[NDArray, "f8", (OTHERS, STYLES)]  # the chances, from that seat's cards alone
    chances: Annotated[NDArray, "f8", (OTHERS, STYLES)]  # from all three seats', less the doubt


scratch_styles = scratch(dtype_of(Styles), CACHE_LINE)


@helper
def sum_head(event: Event, heads: Rows, head: int, out: Any) -> None:
    clear_row(out)
    for row in event.rows:
        add_up((out.units, heads[GAINS * head + row].units), out.units)


@large_helper
def read_styles(scorer: Scorer, network: Rows, heads: Rows, styles: Styles) -> None:
    """Each seat's chance of having each style, after `read_view`."""
    inputs, evidence = scorer.inputs.units, styles.evidence
    for other in range(OTHERS):
        for style in range(STYLES):
            evidence[other, style] = 0
    sum_held(scorer, (0, 0, 0), network)
    for at in range(scorer.history.length):
        event = scorer.history.events[at]
        sum_inputs(scorer, at, hand_rows(event, 0), network, inputs)
        for style in range(HABITUAL, STYLES):
            sum_head(event, heads, TELLING + style, styles.head)
            total = ZERO
            for unit in range(UNITS):
                total += styles.head.units[unit] * max(inputs[unit], ZERO)
            evidence[event.other, style] += total
    _weigh_evidence(styles)


@helper
def _weigh_evidence(styles: Styles) -> None:
    alone, chances = styles.alone, styles.chances
    for other in range(OTHERS):
        for style in range(STYLES):
            nats = min(max(styles.evidence[other, style], -MOST_EVIDENCE), MOST_EVIDENCE)
            alone[other, style] = PRIOR[style] * exp(nats)
        _normalise(alone[other])
    for other in range(OTHERS):
        for style in range(STYLES):
            shared = alone[0, style] * alone[1, style] * alone[2, style] / PRIOR[style] ** 2
            chances[other, style] = ALIKE * shared + (1 - ALIKE) * alone[other, style]
        _normalise(chances[other])
        for style in range(RANDOM):
            chances[other, style] = max(chances[other, style] - DOUBT, 0.0) / (1 - DOUBT)
        chances[other, RANDOM] = 1 - chances[other, CAREFUL] - chances[other, HABITUAL]


@helper
def _normalise(odds: NDArray) -> None:
    total = odds[CAREFUL] + odds[HABITUAL] + odds[RANDOM]
    for style in range(STYLES):
        odds[style] /= total


@large_helper
def blend_gains(scorer: Scorer, heads: Rows, styles: Styles) -> None:
    """Read each event by the mean of the styles' output weights, by its seat's chances."""
    for at in range(scorer.history.length):
        event, gains = scorer.history.events[at], scorer.gains[at].units
        careful = np.float32(styles.chances[event.other, CAREFUL])
        for unit in range(UNITS):
            gains[unit] *= careful
        for style in range(HABITUAL, STYLES):
            sum_head(event, heads, READING + style, styles.head)
            chance = np.float32(styles.chances[event.other, style])
            for unit in range(UNITS):
                gains[unit] += chance * styles.head.units[unit]
