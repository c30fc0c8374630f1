"""Fresh positions in which the totals of a match decide the right card.

`python -m tests.search.endings POLICY` counts how many of them a policy gets right.
"""

import itertools
import sys

import numpy as np

from hearts_env import Card, Game, Games, Tables, View, make_policy

QUEEN, TARGET = Card("QS"), 100
KINDS = "take_queen", "hold_queen", "clinch"
LOSING_MOON = 40, 74, 13, 45  # North's moon takes East to 100, and South wins


def points_of(cards):
    return sum(13 if card == QUEEN else card.suit == Card("2H").suit for card in cards)


def ending(view, kind):
    """This view under totals that make it an ending of that kind, with its right cards."""
    if len(view.trick) != 3 or len(view.plays) < 12:
        return None
    cards = [card for _, card in view.trick]
    top, victim = max((card, seat) for seat, card in view.trick if card.suit == cards[0].suit)
    takers = {card for card in view.legal if card.suit == top.suit and card > top}
    if kind == "take_queen":
        fits, right = QUEEN in cards and takers and takers != {*view.legal}, takers
    else:
        fits = QUEEN in view.legal and len(view.legal) > 1 and top.suit != QUEEN.suit
        right = {QUEEN} if kind == "clinch" else {*view.legal} - {QUEEN}
    if not fits or sum(view.points) == view.points[victim]:  # the victim could shoot the moon
        return None
    at_stake = points_of({*cards, QUEEN})
    margin = 26 - sum(view.points) - at_stake + 1  # more than the hearts that are still out
    rival, other = (seat for seat in range(4) if seat not in (view.seat, victim))
    own = 50 - margin if kind == "clinch" else 50 + margin
    running = {view.seat: own, rival: 50, other: 70, victim: TARGET - at_stake}
    scores = [running[seat] - view.points[seat] for seat in range(4)]
    return View.from_dict(view.to_dict() | {"episode": "match", "scores": scores}), right


def endings(kind, count, seed):
    """One from each of so many hands."""
    tables, player, found = Tables(40 * count, seed=seed), make_policy("advanced-v1"), {}
    tables.reset()
    while len(found) < count:
        views = tables.views()
        for row in np.flatnonzero(views.packed["play_count"] % 4 == 3):
            if position := ending(views[row], kind):
                found.setdefault(views[row].key, position)
        tables.step(player.act(views))
    return [*itertools.islice(found.values(), count)]


def moons_shot(policy, games):
    """By North, against three `expert-v1`."""
    games = Games.of(games)
    games.playout([policy, *["expert-v1"] * 3])
    return (games.scores - LOSING_MOON == (0, 26, 26, 26)).all(1)


def moon_deals(count, seed):
    """Hold hands in which `expert-v1`, as North, shoots a moon that loses the match."""
    found, seeds = [], itertools.count(seed * 1_000_000)
    while len(found) < count:
        games = [
            Game(episode="match", seed=each, direction="hold", scores=LOSING_MOON)
            for each in itertools.islice(seeds, 300)
        ]
        found += itertools.compress(games, moons_shot("expert-v1", games))
    return found[:count]


def count_right(policy, positions):
    cards = make_policy(policy).act([view for view, _ in positions])
    return sum(card in right for card, (_, right) in zip(cards, positions, strict=True))


if __name__ == "__main__":
    policy, seed = sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 0
    for kind in KINDS:
        print(f"{kind}: {count_right(policy, endings(kind, 100, seed))} of 100 right")
    print(f"losing moons: {moons_shot(policy, moon_deals(50, seed)).sum()} in 50 deals")
