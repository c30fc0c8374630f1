"""The neural belief: candidate deals are drawn by the clues, and the network picks among them."""

from typing import NamedTuple

from numpy.typing import NDArray

from hearts_env.belief import deals
from hearts_env.belief.clues import (
    FULL_TRUST,
    OTHERS,
    Clues,
    read_clues,
    scratch_clues,
    weigh_for_seat,
)
from hearts_env.belief.deals import Ways
from hearts_env.belief.network import (
    Scorer,
    read_view,
    score_candidates,
    scratch_scorer,
)
from hearts_env.belief.styles import CAREFUL, blend_gains, read_styles, scratch_styles
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import lowest
from hearts_env.compiler.memory import Rows
from hearts_env.engine.cards import CARDS, without_lowest
from hearts_env.engine.randomness import fold_in, pick_fraction
from hearts_env.engine.state import PASSING, SeatView

DRAWS = 10240  # for an estimate of the chances, as a few candidates carry most of the weight
CLUES_SHARE = 1 / 32  # of those chances, so that no holder is ruled out for want of a candidate


class Model(NamedTuple):
    table: NDArray  # of the clues
    network: Rows
    heads: Rows  # for the styles of play. Without them, every seat is taken to be careful.
    # A pick among few candidates leans towards the clues, so several picks share one large pool.
    candidates: int
    picks: int


@large_helper
def prepare(view: SeatView, model: Model, clues: Clues, ways: Ways, scorer: Scorer) -> None:
    """Get ready to draw and score deals."""
    table, network, heads, styles = model.table, model.network, model.heads, scratch_styles()
    read_clues(view, clues)
    read_view(view, network, scorer)
    if len(heads):
        read_styles(scorer, network, heads, styles)
        blend_gains(scorer, heads, styles)
    for other in range(OTHERS):
        trust = styles.chances[other, CAREFUL] if len(heads) else 1.0
        weigh_for_seat(view, table, other, int(FULL_TRUST * trust), clues)
    deals.count_ways(clues, ways)


@large_helper
def draw_candidates(view: SeatView, clues: Clues, ways: Ways, rng_key: int, hands: NDArray) -> None:
    for at in range(len(hands)):
        drawn = deals.draw_hands(view, clues, ways, fold_in(rng_key, at))
        hands[at, 0], hands[at, 1], hands[at, 2] = drawn


@kernel
def refine_chances(views: Rows, model: Model, chances: NDArray) -> None:
    """`chances` come in as `write_chances` left them."""
    clues, ways, scorer = scratch_clues(), deals.scratch_ways(), scratch_scorer()
    pools = DRAWS // model.candidates
    for row in range(len(views)):
        view, its = views[row], chances[row]
        if view.phase == PASSING:
            continue
        prepare(view, model, clues, ways, scorer)
        for other in range(OTHERS):
            for card in range(CARDS):
                its[other, card] *= CLUES_SHARE
        for pool in range(pools):
            draw_candidates(
                view, clues, ways, fold_in(view.hand, pool), scorer.hands[: model.candidates]
            )
            score_candidates(scorer, model.candidates, model.network)
            for at in range(model.candidates):
                for other in range(OTHERS):
                    cards = scorer.hands[at, other]
                    while cards:
                        its[other, lowest(cards)] += scorer.chances[at] * (1 - CLUES_SHARE) / pools
                        cards = without_lowest(cards)


@helper
def _pick(scorer: Scorer, candidates: int, point: float) -> int:
    at = 0
    while at < candidates - 1 and point >= scorer.chances[at]:
        at, point = at + 1, point - scorer.chances[at]
    return at


@kernel
def deal_and_pick(views: Rows, model: Model, games: Rows) -> None:
    """As `deal_again`, but each game's hands are the network's pick among candidates."""
    clues, ways, scorer = scratch_clues(), deals.scratch_ways(), scratch_scorer()
    each = len(games) // max(len(views), 1)
    for row in range(len(views)):
        view = views[row]
        if view.phase == PASSING:
            continue
        prepare(view, model, clues, ways, scorer)
        its = games[row * each : (row + 1) * each]
        for first in range(0, each, model.picks):
            rng_key = deals.rng_key_of(its[first])
            draw_candidates(view, clues, ways, rng_key, scorer.hands[: model.candidates])
            score_candidates(scorer, model.candidates, model.network)
            # Evenly spaced points repeat a deal only if it has more than one pick's share.
            start = pick_fraction(fold_in(rng_key, -1))
            for place in range(min(model.picks, each - first)):
                pick = _pick(scorer, model.candidates, (start + place / model.picks) % 1)
                deals.give_hands(view, scorer.hands[pick], its[first + place])
