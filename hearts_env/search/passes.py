"""A pass as one move of three cards, where the engine and the networks take three picks."""

import itertools

import numpy as np
from numpy.typing import NDArray

from hearts_env.engine.cards import HAND_SIZE, PASS_SIZE
from hearts_env.game.view import View, Views
from hearts_env.policies.scoring import ScoringPolicy
from hearts_env.search.worlds import take_back_picks

# As places in the hand.
_PAIRS = np.array([*itertools.permutations(range(HAND_SIZE), 2)])
_TRIPLES = np.array([*itertools.combinations(range(HAND_SIZE), PASS_SIZE)])
LEAST_CHANCE = 1e-30


def before_picks(view: View) -> View:
    """The view that a seat had before it picked any card to pass."""
    if not view.passed:
        return view
    games = Views.of(view).sample(1, seed=0)
    take_back_picks(games.packed)
    for _ in range(PASS_SIZE * view.seat):
        games.play(games.views().action_mask.argmax(1))
    return games.views()[0]


def ranked_passes(
    network: ScoringPolicy, view: View
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """All 286 passes, likeliest first, and the log of the network's chance of making each."""
    hand, games = np.array(view.hand), Views.of(view).sample(1, seed=0)
    firsts = network.probabilities([view])[0, hand].astype(float)
    games = games[np.zeros(HAND_SIZE, int)]
    games.play(hand)
    seconds = network.probabilities(games.views())[:, hand]
    games = games[_PAIRS[:, 0]]
    games.play(hand[_PAIRS[:, 1]])
    thirds = np.zeros((HAND_SIZE,) * PASS_SIZE)
    thirds[*_PAIRS.T] = network.probabilities(games.views())[:, hand]
    in_order = firsts[:, None, None] * seconds[:, :, None] * thirds
    chances = np.sum([in_order[*order] for order in itertools.permutations(_TRIPLES.T)], axis=0)
    ranking = np.argsort(-chances, kind="stable")
    return hand[_TRIPLES[ranking]], np.log(chances[ranking] + LEAST_CHANCE)
