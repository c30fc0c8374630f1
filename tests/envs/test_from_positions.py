"""Episodes that begin at a given game."""

import random

import gymnasium
import numpy as np
import pytest

from hearts_env import Collector, Game, Games, Pool, Tables, hearts_v0
from tests.envs.drivers import through_aec, through_gymnasium, through_tables, through_vector
from tests.helpers import play_randomly

ID = "hearts_env:Hearts-v0"
DRIVERS = (through_tables, through_aec, through_gymnasium, through_vector)


def after(moves, seed=0, **keywords):
    return play_randomly(Game(seed=seed, direction="left", **keywords), random.Random(seed), moves)


def north_is_done(**keywords):
    """A game in its last trick, to which North has played."""
    games = (after(63, seed, **keywords) for seed in range(99))
    return next(game for game in games if game.turn != 0)


def lowest(view):
    return view.legal[0]


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("opponents", ["advanced", lowest])
@pytest.mark.parametrize("moves", [4, 30, 57])
def test_every_environment_plays_on_and_pays_for_the_whole_hand(moves, opponents, dense):
    game = after(moves)
    before, reset = game.view(), {"seed": 1, "options": {"game": game}}
    episodes = [run(reset, opponents=opponents, reward="points", dense=dense) for run in DRIVERS]
    for episode in episodes:
        np.testing.assert_equal(episode.shown, episodes[0].shown)
        assert -26 * episode.rewards[0] == pytest.approx(episode.score, abs=1e-4)
    (hand,) = episodes[1].game.hands
    assert hand.plays[: len(before.plays)] == before.plays
    assert hand.deal == play_randomly(game.copy(), random.Random(0)).hands[0].deal
    assert game.view() == before


@pytest.mark.parametrize("dense", [False, True])
def test_the_first_trick_to_end_pays_dense_rewards_for_the_earlier_ones(dense):
    game, env = after(12 + 4 * 9 + 3), hearts_v0.parallel_env(reward="points", dense=dense)
    assert any(game.view().points)
    env.reset(options={"game": game})
    rewards = env.step({f"player_{game.turn}": game.legal_cards()[0]})[1]
    points = np.array(env.game.view().points) * dense
    assert -26 * np.array([*rewards.values()]) == pytest.approx(points)


@pytest.mark.parametrize("dense", [False, True])
def test_a_hand_that_opponents_finish_in_a_match_is_paid_at_the_first_step(dense):
    game = north_is_done(episode="match", scores=(50, 60, 40, 30))
    keywords = {"episode": "match", "opponents": "beginner", "reward": "points", "dense": dense}
    for run in DRIVERS:
        episode = run({"seed": 1, "options": {"game": game}}, **keywords)
        assert -26 * episode.rewards[0] == pytest.approx(episode.score - 50, abs=1e-3)
    hands = through_aec({"options": {"game": game}}, **keywords).game.hands
    assert hands[0] == play_randomly(game, random.Random(0), 1).hands[0]


@pytest.mark.parametrize("make", [Tables, Collector])
def test_tables_report_an_episode_that_ends_before_the_callers_turn(make):
    games, pool = Games.of([after(20), north_is_done()]), Pool({"beginner": 1})
    tables = make(2, seed=0, opponents=pool, reward="points")
    step = tables.reset(options={"games": games})
    games.playout("beginner")
    assert step.done.tolist() == [False, True]
    assert step.scores[1].tolist() == games.scores[1].tolist()
    assert -26 * step.rewards == pytest.approx(step.scores * step.done[:, None], abs=1e-4)
    assert pool.results["beginner"].episodes == 3
    later = tables.step(step.action_mask.argmax(axis=1))
    assert not (later if make is Tables else later[0]).rewards.any()


@pytest.mark.parametrize("run", DRIVERS)
def test_a_pools_results_leave_out_the_hands_before_the_position(run):
    game, pool = after(20, episode="match", scores=(80, 0, 10, 14)), Pool({"beginner": 1})
    reset = {"seed": 1, "options": {"game": game}}
    hands = through_aec(reset, episode="match", opponents="beginner").game.hands
    run(reset, episode="match", opponents=pool)
    means = np.mean([hand.scores for hand in hands], axis=0)
    assert pool.results["beginner"] == (3, pytest.approx(means[1:].mean() - means[0]))


def test_a_pools_results_count_the_whole_of_the_match_that_follows():
    pool = Pool({"beginner": 1})
    tables = Tables(1, seed=0, opponents=pool, episode="match", rules={"max_hands": 2})
    late = Game(tables.rules, "match", seed=0, scores=(80, 0, 10, 14))
    step = tables.reset(options={"game": late})
    for _ in range(2):
        pool.clear_results()
        while not (step := tables.step(step.action_mask.argmax(axis=1))).done[0]:
            pass
    means = step.scores[0] / 2
    assert pool.results["beginner"].edge == pytest.approx(means[1:].mean() - means[0])


def test_the_collector_pays_each_seat_that_moves_for_the_whole_hand():
    games, collector = Games.of([after(moves) for moves in (5, 40, 62)]), Collector(3, dense=True)
    step, earned, over = collector.reset(0, {"games": games}), np.zeros((3, 4)), np.zeros(3, bool)
    movers = np.array([[bool(game.view(seat).hand) for seat in range(4)] for game in games])
    while not over.all():
        games.play(cards := step.action_mask.argmax(axis=1))
        step, made = collector.step(cards)
        np.add.at(earned, (made.table, made.seat), made.reward * ~over[made.table])
        over |= step.done
    edges = (games.scores.sum(axis=1, keepdims=True) - 4 * games.scores) / 3
    assert 26 * earned == pytest.approx(edges * movers, abs=1e-4)


def test_keys_and_later_deals_are_each_tables_own():
    game, tables = after(63, episode="match"), Tables(5, seed=1, episode="match")
    step = tables.reset(options={"game": game})
    assert {view.describe() for view in tables.views()} == {game.view().describe()}
    assert len({game.view().key, *(view.key for view in tables.views())}) == 6
    tables.step(step.action_mask.argmax(axis=1))
    game.play(game.legal_cards()[0])
    assert len({game.view().hand, *(view.hand for view in tables.views())}) == 6


def test_a_fresh_deal_follows_and_a_mask_picks_the_tables():
    envs, games = gymnasium.make_vec(ID, 2, flat=True), [after(64), after(56)]
    first, _ = envs.reset(seed=0)
    seen, _ = envs.reset(options={"games": games, "reset_mask": np.array([False, True])})
    assert np.array_equal(seen[0], first[0])
    held = [seen[1, :52].sum()]
    for _ in range(3):
        seen, *_ = envs.step(envs.action_masks().argmax(axis=1))
        held.append(seen[1, :52].sum())
    assert held == [2, 1, 0, 13]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (lambda: {"game": Game("omnibus")}, "rules are 'omnibus', but .* 'standard'"),
        (lambda: {"game": Game(episode="match")}, "is a match, but an episode here is a hand"),
        (lambda: {"game": after(64)}, "The game is over"),
        (lambda: {"games": [after(64)]}, "Game 0 is over"),
        (lambda: {"games": [Game(), Game()]}, "one game a table: 1, not 2"),
        (lambda: {"game": Game(), "direction": "left"}, "no mixture"),
        (lambda: {"game": Game().view()}, "takes one Game"),
        (lambda: {"games": Games.of([Game()]).views()}, "list of games"),
        (lambda: {"game": north_is_done()}, "before your first turn"),
    ],
)
def test_a_game_that_does_not_fit_is_refused_and_changes_nothing(options, message):
    for env in (gymnasium.make(ID).unwrapped, gymnasium.make_vec(ID, 1)):
        env.reset(seed=0)
        state, mask = env.state(), env.action_masks()
        with pytest.raises((ValueError, TypeError), match=message):
            env.reset(seed=1, options=options())
        np.testing.assert_equal((env.state(), env.action_masks()), (state, mask))
        env.step(mask.argmax(axis=-1))
