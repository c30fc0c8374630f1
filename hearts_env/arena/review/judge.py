"""What one choice cost, in the eyes of a policy that has `values`."""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hearts_env.common.errors import BadValue
from hearts_env.engine.cards import CARDS, PASS_SIZE
from hearts_env.engine.randomness import checked_seed, random_key
from hearts_env.game.cards import Card
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.policies import Policy, PolicySpec, make_policy
from hearts_env.policies.names import shipped_name
from hearts_env.policies.protocol import BuiltIn, ask_one
from hearts_env.policies.registry import POLICIES

DEFAULT_JUDGE = "master"
# Points of edge in this hand, or percentage points of the chance of winning the match.
POINTS, WIN = UNITS = "points", "win"


class Verdict(NamedTuple):
    played: Card
    best: Card
    cost: float  # sampling error makes some negative, and the mean needs those too.


def can_judge(policy: Policy) -> bool:
    return callable(getattr(policy, "values", None))


def unit_of(policy: Policy, view: View) -> str:
    """What the policy's `values` count in this position."""
    in_match = Views.of(view).packed["is_match"][0]
    return WIN if in_match and getattr(policy, "counts_wins", False) else POINTS


def choice(policy: Policy, game: Game) -> list[Card]:
    """The card that a policy would play for the seat to move, or the three that it would pass."""
    game, cards = game.copy(), []
    for _ in range(PASS_SIZE if game.view().passing else 1):
        cards.append(ask_one(policy, game.view()))
        game.play(cards[-1])
    return sorted(cards)


class Judge:
    """A policy picks a card, and a copy under another seed scores that pick.

    The largest of several noisy values is too large. The copy's worlds had no part in the pick, so
    their error is as likely to lower a cost as to raise it. `master-v1` is the same under any seed,
    and corrects for that error itself, by a prior.
    """

    def __init__(self, judge: PolicySpec, seed: int | None = 0) -> None:
        seed = checked_seed(seed)
        self.policy = make_policy(judge, seed)
        if not can_judge(self.policy):
            judges = [name for name in POLICIES if can_judge(make_policy(name))]
            raise BadValue(
                f"The policy {self.policy.name} has no values(views), so it cannot judge. "
                f"The shipped policies that have them are: {', '.join(judges)}."
            )
        self._scorer: Any = self.policy  # a user's own must draw its own fresh worlds
        if isinstance(self.policy, BuiltIn) and shipped_name(self.policy.name):
            self._scorer = make_policy(self.policy.name, abs(random_key(seed, "fresh worlds")))
        self.values = functools.lru_cache(1)(self._values)  # so that they add up to the cost shown

    def _values(self, view: View) -> dict[Card, float]:
        rows = np.asarray(self._scorer.values(Views.of([view])), float)
        if rows.shape != (1, CARDS) or not np.isfinite(rows[0, list(view.legal)]).all():
            raise BadValue(
                f"The values of {self.policy.name} must be an array of shape (n, {CARDS}), with a "
                "finite number for each legal card."
            )
        return {card: float(rows[0, card]) for card in view.legal}

    def verdict(self, game: Game, played: Sequence[Card], best: Sequence[Card]) -> Verdict:
        """On the card or the pass of the seat to move, against the judge's choice.

        A pass is turned into the judge's one card at a time. Each change is scored as the third
        pick, so it compares two whole passes, and the changes add up to the cost. The verdict
        names the cards of the costliest.
        """
        chosen, changes = {*played}, []
        for card, instead in zip(sorted(chosen - {*best}), sorted({*best} - chosen), strict=True):
            chosen.remove(card)
            trial = game.copy()
            for other in chosen:
                trial.play(other)
            values = self.values(trial.view())
            changes.append(Verdict(card, instead, values[instead] - values[card]))
            chosen.add(instead)
        if not changes:
            return Verdict(played[0], played[0], 0.0)
        costliest = max(changes, key=lambda change: change.cost)
        return costliest._replace(cost=sum(change.cost for change in changes))
