"""A small network that judges whole hands, and picks among the deals that the clues suggest.

Weights for single cards cannot say that a suit is either void or long, or that a high card was
either forced or the start of a moon. Here each event has one hidden layer, whose inputs are rows of
a table, and a deal's score is the sum over its events. `tools/fit_belief_network.py` learns them.
"""

import math
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.belief.clues import OTHERS, Clues, scratch_clues, weigh_cards
from hearts_env.belief.deals import Ways, count_ways, draw_hands, give_hands, noise_of, scratch_ways
from hearts_env.belief.events import GAINS, HELD, MOST_EVENTS, STORY, hand_rows, read_story
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import add_up, clearer, lowest, scratch
from hearts_env.compiler.memory import CACHE_LINE, Rows, aligned
from hearts_env.engine.cards import CARDS, without_lowest
from hearts_env.engine.randomness import exp, fold_in, pick_fraction
from hearts_env.engine.sampling import Three
from hearts_env.engine.state import PASSING, SeatView

Judge: TypeAlias = Any  # one JUDGE record

UNITS = 64
ROW = np.dtype([("units", "f4", UNITS)])
clear_row = clearer(ROW, "units", "units")
# A pick among few candidates leans towards the clues, so several deals share one large pool.
CANDIDATES, PICKS = 640, 10
POOLS = 16  # for an estimate of the chances, since a few candidates carry most of a pool's weight
CLUES_SHARE = 1 / 32  # of those chances, so that no holder is ruled out for want of a candidate
LEAST_SCORE = -50.0  # behind the best candidate's, within the range of `exp`
_ZERO = np.float32(0)

JUDGE = np.dtype(
    [
        ("biases", ROW, MOST_EVENTS),  # all of a hidden layer's input that needs no guess
        ("gains", ROW, MOST_EVENTS),
        # For the deal that was scored last.
        ("held", ROW, OTHERS),
        ("inputs", ROW),
        ("outputs", ROW),
        ("story", STORY),
        ("hands", "i8", (CANDIDATES, OTHERS)),
        ("chances", "f8", CANDIDATES),
    ]
)
scratch_judge = scratch(JUDGE, CACHE_LINE)


def rows_of(weights: NDArray[Any]) -> Rows:
    return aligned(weights).view(ROW)[:, 0]


NEURAL = rows_of(np.load(Path(__file__).with_name("neural-v0.npy")))  # (ROWS, UNITS) float16


@large_helper
def read_view(view: SeatView, network: Rows, judge: Judge) -> None:
    read_story(view, judge.story)
    for at in range(judge.story.length):
        event, bias, gain = judge.story.events[at], judge.biases[at].units, judge.gains[at].units
        _sum_cards(event.shown, network, judge.biases[at])
        clear_row(judge.gains[at])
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
def sum_inputs(judge: Judge, at: int, rows: Any, network: Rows, out: NDArray) -> None:
    """An event's hidden layer before its ReLU, from `hand_rows`, in the deal scored last."""
    held = judge.held[judge.story.events[at].other].units
    a, b, c, d = network[rows[0]], network[rows[1]], network[rows[2]], network[rows[3]]
    e, f, g, h = network[rows[4]], network[rows[5]], network[rows[6]], network[rows[7]]
    add_up((judge.biases[at].units, held, a.units, b.units, c.units, d.units), out)
    add_up((out, e.units, f.units, g.units, h.units), out)


@helper
def hold(judge: Judge, hands: Three | NDArray, network: Rows) -> None:
    for other in range(OTHERS):
        _sum_cards(hands[other], network, judge.held[other])


@large_helper
def score_deal(judge: Judge, hands: NDArray, network: Rows) -> float:
    """The log of how much likelier the deal is than the clues say, up to a constant."""
    inputs, outputs = judge.inputs.units, judge.outputs.units
    hold(judge, hands, network)
    clear_row(judge.outputs)
    for at in range(judge.story.length):
        event, gains = judge.story.events[at], judge.gains[at].units
        sum_inputs(judge, at, hand_rows(event, hands[event.other]), network, inputs)
        for unit in range(UNITS):
            outputs[unit] += gains[unit] * (inputs[unit] if inputs[unit] > 0 else _ZERO)
    score = 0.0
    for unit in range(UNITS):
        score += outputs[unit]
    return score


@large_helper
def draw_candidates(view: SeatView, clues: Clues, ways: Ways, rng_key: int, hands: NDArray) -> None:
    for at in range(len(hands)):
        hands[at, 0], hands[at, 1], hands[at, 2] = draw_hands(
            view, clues, ways, fold_in(rng_key, at)
        )


@large_helper
def judge_candidates(judge: Judge, candidates: int, network: Rows) -> None:
    """Give the first of the judge's hands their chances: the softmax of their scores."""
    best, total = -math.inf, 0.0
    for at in range(candidates):
        judge.chances[at] = score_deal(judge, judge.hands[at], network)
        best = max(best, judge.chances[at])
    for at in range(candidates):
        judge.chances[at] = exp(max(judge.chances[at] - best, LEAST_SCORE))
        total += judge.chances[at]
    for at in range(candidates):
        judge.chances[at] /= total


@kernel
def refine_chances(views: Rows, table: NDArray, network: Rows, chances: NDArray) -> None:
    """`chances` come in as `write_chances` left them."""
    clues, ways, judge = scratch_clues(), scratch_ways(), scratch_judge()
    for row in range(len(views)):
        view, its = views[row], chances[row]
        if view.phase == PASSING:
            continue
        weigh_cards(view, table, clues)
        count_ways(clues, ways)
        read_view(view, network, judge)
        for other in range(OTHERS):
            for card in range(CARDS):
                its[other, card] *= CLUES_SHARE
        for pool in range(POOLS):
            draw_candidates(view, clues, ways, fold_in(view.hand, pool), judge.hands)
            judge_candidates(judge, CANDIDATES, network)
            for at in range(CANDIDATES):
                for other in range(OTHERS):
                    cards = judge.hands[at, other]
                    while cards:
                        its[other, lowest(cards)] += judge.chances[at] * (1 - CLUES_SHARE) / POOLS
                        cards = without_lowest(cards)


@helper
def _pick(judge: Judge, point: float) -> int:
    at = 0
    while at < CANDIDATES - 1 and point >= judge.chances[at]:
        at, point = at + 1, point - judge.chances[at]
    return at


@kernel
def deal_and_pick(views: Rows, table: NDArray, network: Rows, games: Rows) -> None:
    """As `deal_again`, but each game's hands are the network's pick among candidates."""
    clues, ways, judge = scratch_clues(), scratch_ways(), scratch_judge()
    each = len(games) // max(len(views), 1)
    for row in range(len(views)):
        view = views[row]
        if view.phase == PASSING:
            continue
        weigh_cards(view, table, clues)
        count_ways(clues, ways)
        read_view(view, network, judge)
        its = games[row * each : (row + 1) * each]
        for first in range(0, each, PICKS):
            rng_key = noise_of(its[first])
            draw_candidates(view, clues, ways, rng_key, judge.hands)
            judge_candidates(judge, CANDIDATES, network)
            # Evenly spaced points repeat a deal only if it has more than one pick's share.
            start = pick_fraction(fold_in(rng_key, -1))
            for place in range(min(PICKS, each - first)):
                pick = _pick(judge, (start + place / PICKS) % 1)
                give_hands(view, judge.hands[pick], its[first + place])
