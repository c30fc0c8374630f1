"""Playing to the score in a match: aim at the leader, and do not end a match that is being lost."""

from hearts_env.bots.reading import overtakes
from hearts_env.bots.weights import Weights
from hearts_env.compiler.decorators import helper
from hearts_env.engine.cards import SEATS, seat_after
from hearts_env.engine.scoring import MOON_POINTS, QUEEN_POINTS, points_in
from hearts_env.engine.state import MOON_ADD, SeatView


@helper
def _running_total(view: SeatView, seat: int) -> int:
    return view.scores[seat] + view.points[seat]


@helper
def match_score(view: SeatView, card: int, w: Weights) -> float:
    """What it is worth to hand this card's points to the seat that is taking the trick."""
    points = points_in(view, 1 << card)
    if points <= 0 or overtakes(view, card):
        return 0.0
    victim = view.winning_seat
    before = _running_total(view, victim) + points_in(view, view.trick)
    best_rival = before + points
    for step in range(1, SEATS):
        seat = seat_after(view.seat, step)
        if seat != victim:
            best_rival = min(best_rival, _running_total(view, seat))
    if before < view.target <= before + points:
        return w.end_won_match if _running_total(view, view.seat) < best_rival else w.end_lost_match
    leads = view.hand_index > 0
    for step in range(1, SEATS):
        leads &= view.scores[victim] <= view.scores[seat_after(view.seat, step)]
    return (w.hit_leader if leads else w.hit_other * (view.hand_index > 0)) * points / QUEEN_POINTS


@helper
def moon_loses_match(view: SeatView) -> bool:
    """Whether the seat's own moon would end the match with another seat still ahead of it."""
    if not view.is_match or view.moon != MOON_ADD:
        return False
    ends = behind = False
    for step in range(1, SEATS):
        after_moon = view.scores[seat_after(view.seat, step)] + MOON_POINTS
        ends |= after_moon >= view.target
        behind |= after_moon < view.scores[view.seat]
    return ends and behind
