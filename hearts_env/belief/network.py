"""A small network that judges whole hands, to correct the deals that the clues suggest.

Weights for single cards cannot say that a suit is either void or long, or that a high card was
either forced or the start of a moon. Here each event has one hidden layer, whose inputs are rows of
a table, and a deal's score is the sum over its events. `tools/fit_belief_network.py` learns them.
"""

import math
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import OTHERS
from hearts_env.belief.events import EVENT_LIST, GAINS, HELD, MOST_EVENTS, hand_rows, read_events
from hearts_env.compiler.decorators import helper, large_helper
from hearts_env.compiler.intrinsics import add_up, clearer, lowest, scratch
from hearts_env.compiler.memory import CACHE_LINE, Rows, aligned, dtype_of
from hearts_env.engine.cards import without_lowest
from hearts_env.engine.randomness import exp
from hearts_env.engine.sampling import Three
from hearts_env.engine.state import SeatView

UNITS = 64
ROW = np.dtype([("units", "f4", UNITS)])
clear_row = clearer(ROW, "units", "units")
MOST_CANDIDATES = 1280  # deals that are scored together
LEAST_SCORE = -50.0  # behind the best candidate's, within the range of `exp`
ZERO = np.float32(0)


class Scorer:
    biases: Annotated[NDArray, ROW, MOST_EVENTS]  # the input that follows from the view alone
    gains: Annotated[NDArray, ROW, MOST_EVENTS]
    # For the deal that was scored last.
    held: Annotated[NDArray, ROW, OTHERS]
    inputs: Annotated[Any, ROW]
    outputs: Annotated[Any, ROW]
    history: Annotated[Any, EVENT_LIST]
    hands: Annotated[NDArray, "i8", (MOST_CANDIDATES, OTHERS)]
    chances: Annotated[NDArray, "f8", MOST_CANDIDATES]


scratch_scorer = scratch(dtype_of(Scorer), CACHE_LINE)


def rows_of(weights: NDArray[Any]) -> Rows:
    return aligned(weights).view(ROW)[:, 0]


NEURAL = rows_of(np.load(Path(__file__).with_name("neural-v0.npy")))  # (ROWS, UNITS) float16


@large_helper
def read_view(view: SeatView, network: Rows, scorer: Scorer) -> None:
    read_events(view, scorer.history)
    for at in range(scorer.history.length):
        event = scorer.history.events[at]
        bias, gain = scorer.biases[at].units, scorer.gains[at].units
        _sum_cards(event.shown, network, scorer.biases[at])
        clear_row(scorer.gains[at])
        for row in event.rows:
            add_up((bias, network[row].units), bias)
            add_up((gain, network[GAINS + row].units), gain)


@helper
def _sum_cards(cards: int, network: Rows, out: Any) -> None:
    clear_row(out)
    while cards:
        add_up((out.units, network[HELD + lowest(cards)].units), out.units)
        cards = without_lowest(cards)


@helper
def sum_inputs(scorer: Scorer, at: int, rows: Any, network: Rows, out: NDArray) -> None:
    """An event's hidden layer before its ReLU, from `hand_rows`, in the deal scored last."""
    held = scorer.held[scorer.history.events[at].other].units
    a, b, c, d = network[rows[0]], network[rows[1]], network[rows[2]], network[rows[3]]
    e, f, g, h = network[rows[4]], network[rows[5]], network[rows[6]], network[rows[7]]
    add_up((scorer.biases[at].units, held, a.units, b.units, c.units, d.units), out)
    add_up((out, e.units, f.units, g.units, h.units), out)


@helper
def sum_held(scorer: Scorer, hands: Three | NDArray, network: Rows) -> None:
    for other in range(OTHERS):
        _sum_cards(hands[other], network, scorer.held[other])


@large_helper
def score_deal(scorer: Scorer, hands: NDArray, network: Rows) -> float:
    """The log of how much likelier the deal is than the clues say, up to a constant."""
    inputs, outputs = scorer.inputs.units, scorer.outputs.units
    sum_held(scorer, hands, network)
    clear_row(scorer.outputs)
    for at in range(scorer.history.length):
        event, gains = scorer.history.events[at], scorer.gains[at].units
        sum_inputs(scorer, at, hand_rows(event, hands[event.other]), network, inputs)
        for unit in range(UNITS):
            outputs[unit] += gains[unit] * (inputs[unit] if inputs[unit] > 0 else ZERO)
    score = 0.0
    for unit in range(UNITS):
        score += outputs[unit]
    return score


@large_helper
def score_candidates(scorer: Scorer, candidates: int, network: Rows) -> None:
    """Give the first of the scorer's hands their chances: the softmax of their scores."""
    best, total = -math.inf, 0.0
    for at in range(candidates):
        scorer.chances[at] = score_deal(scorer, scorer.hands[at], network)
        best = max(best, scorer.chances[at])
    for at in range(candidates):
        scorer.chances[at] = exp(max(scorer.chances[at] - best, LEAST_SCORE))
        total += scorer.chances[at]
    for at in range(candidates):
        scorer.chances[at] /= total
