"""Every interface plays the same game and pays what the scores imply."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest

from hearts_env import Game, Tables, Views, hearts_v0, make_policy
from tests.envs.drivers import (
    Episode,
    through_aec,
    through_gymnasium,
    through_tables,
    through_vector,
)
from tests.helpers import deal_with, random_actions, suit

MOON = {"deal": deal_with(suit("C"), suit("D"), suit("H"), suit("S")), "direction": "hold"}
PAYMENTS = [
    {"reward": "relative"},
    {"reward": "relative", "dense": True},
    {"reward": "points"},
    {"reward": "points", "dense": True},
    {"reward": "win"},
    {"reward": "team"},
    {"reward": "team", "dense": True},
]
RULES = [
    "standard",
    "omnibus",
    {"moon": "subtract", "avoid_all_tricks_bonus": True, "max_hands": 2},
]


def implied_rewards(scores, reward):
    scores = np.array(scores)
    if reward == "win":
        return (scores == scores.min()) / (scores == scores.min()).sum()
    if reward == "team":
        pairs = (scores + np.roll(scores, 2)) / 2
        return (np.roll(pairs, 1) - pairs) / 26
    others = (scores.sum() - scores) / 3 if reward == "relative" else 0
    return (others - scores) / 26


def through_game(seed, options=None, opponents=None, **keywords):
    game, episode = Game(seed=seed, **(options or {}), **keywords), Episode()
    bot = opponents and make_policy(opponents)
    while not game.over:
        views = Views.of([game.view()])
        if bot and game.turn != 0:
            game.play(bot.choose(views[0]))
        else:
            game.play(episode.decide(views.encode()[0], views.action_mask[0], game.turn))
    return game, episode


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("rules", RULES, ids=str)
@pytest.mark.parametrize("options", [None, MOON], ids=["shuffled", "moon"])
def test_self_play(episode, rules, options):
    game, expected = through_game(5, options, rules=rules, episode=episode)
    for payment in PAYMENTS:
        for drive in (through_tables, through_aec):
            got = drive({"seed": 5, "options": options}, rules=rules, episode=episode, **payment)
            assert np.array_equal([s[0] for s in got.shown], [s[0] for s in expected.shown])
            assert (got.score, got.truncated) == (game.scores[0], game.truncated)
            implied = implied_rewards(game.scores, payment["reward"])
            assert got.rewards == pytest.approx(implied, abs=1e-5)
        assert got.game.hands == game.hands


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("rules", RULES[1:], ids=str)
@pytest.mark.parametrize(
    "opponents", ["mixed", make_policy("random").choose], ids=["bot", "python"]
)
@pytest.mark.parametrize("drive", [through_tables, through_aec, through_gymnasium, through_vector])
def test_against_opponents(episode, rules, opponents, drive):
    keywords = {"rules": rules, "episode": episode, "opponents": opponents}
    for seed, payment in enumerate(PAYMENTS):
        options = MOON if seed % 2 else None
        game, expected = through_game(seed, options, **keywords)
        got = drive({"seed": seed, "options": options}, **keywords, **payment)
        assert np.array_equal([s[0] for s in got.shown], [s[0] for s in expected.shown])
        assert np.array_equal([s[1] for s in got.shown], [s[1] for s in expected.shown])
        assert (got.score, got.truncated) == (game.scores[0], game.truncated)
        implied = implied_rewards(game.scores, payment["reward"])[0]
        assert got.rewards[0] == pytest.approx(implied, abs=1e-5)


def test_dense_rewards_arrive_with_the_trick():
    tables = Tables(1, reward="points", dense=True)
    step = tables.reset(options=MOON)
    for _ in range(4):
        step = tables.step(step.action_mask.argmax(axis=1))
    assert step.rewards[0].tolist() == pytest.approx([-1 / 26, 0, 0, 0])  # South had only hearts


def step_tables(tables, rng):
    return tuple(tables.step(random_actions(tables.views().action_mask, rng)))


def step_aec(env, rng):
    seen, reward, terminated, *_ = env.last()
    env.reset() if terminated else env.step(random_actions(seen["action_mask"], rng))
    return seen, reward


def step_gymnasium(env, rng):
    outcome = env.step(random_actions(env.unwrapped.action_masks(), rng))
    return env.reset() if np.ndim(outcome[2]) == 0 and outcome[2] else outcome


INTERFACES = {
    "tables": (lambda: Tables(3, opponents={2: "mixed"}, dense=True), step_tables),
    "aec": (lambda: hearts_v0.env(opponents={"player_1": "mixed"}, dense=True), step_aec),
    "gymnasium": (lambda: gymnasium.make("Hearts-v0", opponents="mixed"), step_gymnasium),
    "vector": (lambda: gymnasium.make_vec("Hearts-v0", 3, opponents="mixed"), step_gymnasium),
}


@pytest.mark.parametrize("twin", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
@pytest.mark.parametrize("interface", INTERFACES)
def test_a_copy_taken_mid_trick_plays_on_identically(interface, twin):
    make, step = INTERFACES[interface]
    env, rng = make(), np.random.default_rng(0)
    env.reset(seed=2, options={"direction": "hold"})
    for _ in range(7):
        step(env, rng)
    other, other_rng = twin(env), copy.deepcopy(rng)
    ahead = [step(env, rng) for _ in range(80)]
    np.testing.assert_equal([step(other, other_rng) for _ in range(80)], ahead)


@pytest.mark.parametrize("interface", INTERFACES)
def test_what_the_caller_keeps_never_changes(interface):
    make, step = INTERFACES[interface]
    env, rng, kept, copies = make(), np.random.default_rng(0), [], []
    env.reset(seed=2)
    for _ in range(80):
        kept.append(step(env, rng))
        copies.append(copy.deepcopy(kept[-1]))
    np.testing.assert_equal(kept, copies)


@pytest.mark.parametrize("interface", INTERFACES)
def test_copies_of_an_unseeded_environment_deal_their_own_games(interface):
    saved = pickle.dumps(INTERFACES[interface][0]())
    copies = [pickle.loads(saved) for _ in range(2)]
    for env in copies:
        env.reset()
    assert not np.array_equal(*(getattr(env, "unwrapped", env).state() for env in copies))


@pytest.mark.parametrize("interface", INTERFACES)
def test_unknown_reset_options(interface):
    env = INTERFACES[interface][0]()
    with pytest.raises(ValueError, match="Did you mean 'direction'"):
        env.reset(options={"Direction": "hold"})
    with pytest.warns(UserWarning, match="'colour'.*ignored"):
        env.reset(options={"colour": 1})
