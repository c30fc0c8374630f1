"""The figures that go on the cards beside a policy's choice."""

import collections
from collections.abc import Iterable, Sequence

import numpy as np

from hearts_env.arena.review.judge import Judge, can_judge, unit_of
from hearts_env.engine.cards import PASS_SIZE
from hearts_env.game.cards import Card
from hearts_env.game.game import Game
from hearts_env.game.view import Views
from hearts_env.policies import Policy
from hearts_env.policies.catching_up import caught_up

NEGLIGIBLE = 1e-4  # a pass that begins with less chance than this cannot change a tag


def tags_of(policy: Policy) -> str | None:
    """What its hints show on each card in a match: a unit of cost, "probabilities", or nothing."""
    if can_judge(policy):
        return unit_of(policy, Game(episode="match", seed=0).view())
    return "probabilities" if hasattr(policy, "probabilities") else None


def card_values(judge: Judge, game: Game, best: Sequence[Card]) -> dict[Card, float]:
    """Each legal card's value less the judge's choice's. In a pass, that of a whole pass."""
    values = judge.values(game.view())
    if len(best) == 1 or all(values[card] == max(values.values()) for card in best):
        return {card: value - values[best[0]] for card, value in values.items()}
    # These values are of a first pick alone. So each card is tried in place of each of the three.
    exchanges = [card_values(judge, _after(game, {*best} - {card}), [card]) for card in best]
    return {card: max(each[card] for each in exchanges if card in each) for card in values}


def card_probabilities(policy: Policy, game: Game) -> dict[str, float] | None:
    """The chance that it would play each card, or have it among the three that it passes."""
    if not (rate := getattr(policy, "probabilities", None)):
        return None
    chances = dict.fromkeys(game.legal_cards(), 0.0)
    starts = {frozenset[Card](): 1.0}  # the chance of each set of first picks
    for _ in range(PASS_SIZE if game.view().passing else 1):
        longer = collections.defaultdict[frozenset[Card], float](float)
        for picks, chance in starts.items():
            with caught_up(policy, _after(game, picks)) as position:
                view = position.view()
                row = chance * np.nan_to_num(np.asarray(rate(Views.of([view]))[0], float))
            for card in view.legal:
                chances[card] += row[card]
                longer[picks | {card}] += row[card]
        starts = {picks: chance for picks, chance in longer.items() if chance > NEGLIGIBLE}
    return rounded(chances)


def _after(game: Game, picks: Iterable[Card]) -> Game:
    game = game.copy()
    for card in sorted(picks):
        game.play(card)
    return game


def rounded(ratings: dict[Card, float]) -> dict[str, float]:
    return {str(card): round(float(rating), 4) for card, rating in ratings.items()}
