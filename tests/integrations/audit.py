"""Checks what a library stored against the rules, using nothing but the stored rows."""

import pickle
from typing import Any, NamedTuple

import numpy as np
import pytest
import torch

from hearts_env import Card, Game, Tables, make_encoder
from hearts_env.game.cards import format_deal

PART = make_encoder("compact").slices
KEYWORDS = {"reward": "points", "dense": True}  # so that every seat is paid off its turn


class Rows(NamedTuple):
    """One seat's steps in order, as its library holds them."""

    observation: Any
    mask: Any
    action: Any
    reward: Any
    done: Any
    next_observation: Any


def episodes(rows):
    rows = Rows(*map(np.asarray, rows))
    ends = np.flatnonzero(rows.done) + 1
    spans = zip([0, *ends], ends, strict=False)
    return [Rows(*(column[start:end] for column in rows)) for start, end in spans]


def cards(observation, part):
    return set(np.flatnonzero(observation[PART[part]]).tolist())


def true_score(last):
    """From a seat's view of the finished hand, which shows the points that each seat took."""
    points = np.rint(26 * last[PART["points"]])
    assert points.sum() == 26
    return 26 - points[0] if 26 in points else points[0]


def check_seat(rows):
    """Returns the number of whole hands, after checking each."""
    hands = episodes(rows)
    for hand in hands:
        picks = 0 if hand.observation[0][PART["direction"]][0] else 3
        assert len(hand.action) == picks + 13, "the hand must end once, after the seat's last card"
        assert hand.mask[np.arange(len(hand.action)), hand.action.astype(int)].all()
        assert np.array_equal(hand.next_observation[:-1], hand.observation[1:])
        for before, card, after in zip(
            hand.observation, hand.action, hand.next_observation, strict=True
        ):
            assert cards(before, "hand") - cards(after, "hand") == {card}
        last = hand.next_observation[-1]
        assert cards(last, "passed") == set(hand.action[:picks].tolist())
        others_played = last[PART["played"]].reshape(3, 52).any(axis=0)
        assert set(np.flatnonzero(~others_played).tolist()) == set(hand.action[picks:].tolist())
        assert abs(-26 * hand.reward.sum() - true_score(last)) < 1e-3
    return len(hands)


def check_table(seats):
    """Replays four seats' stored actions in a `Game`. Returns the number of hands."""
    hands = list(zip(*map(episodes, seats), strict=False))
    for hand in hands:
        first = [rows.observation[0] for rows in hand]
        direction = ("hold", "left", "across", "right")[first[0][PART["direction"]].argmax()]
        game = Game(deal=format_deal(cards(seen, "hand") for seen in first), direction=direction)
        waiting = [iter(rows.action) for rows in hand]
        while not game.over:
            game.play(Card(int(next(waiting[game.turn]))))
        earned = [-26 * rows.reward.sum() for rows in hand]
        np.testing.assert_allclose(earned, game.scores, atol=1e-3)
    assert min(map(check_seat, seats)) == len(hands)
    return len(hands)


def check_plays_from_planes(policy, network):
    tables = Tables(64, seed=0, encoder="planes")
    step = tables.reset()
    scores = network(torch.from_numpy(step.observation)).detach().numpy()
    assert scores.std() > 0, "a new CardNetwork scores every card 0"
    expected = np.where(step.action_mask, scores, -np.inf).argmax(axis=1)
    assert np.array_equal(policy.act(tables.views()), expected)


def check_temperature(as_policy, logits):
    """`as_policy` takes the keywords alone, and `logits` maps observations to the true scores."""
    tables = Tables(256, seed=0)
    step, views = tables.reset(), tables.views()
    policy = as_policy(temperature=0.5, seed=1, name="mine")
    weights = np.exp(logits(step.observation).detach().numpy() / 0.5) * step.action_mask
    expected = weights / weights.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(policy.probabilities(views), expected, atol=1e-5)
    drawn = policy.act(views)
    assert policy.name == "mine"
    assert np.array_equal(pickle.loads(pickle.dumps(policy)).act(views[:9]), drawn[:9])
    assert not np.array_equal(as_policy(temperature=0.5, seed=2).act(views), drawn)
    assert np.array_equal(as_policy().act(views), expected.argmax(axis=1))
    with pytest.raises(ValueError, match="temperature"):
        as_policy(temperature=-1)
