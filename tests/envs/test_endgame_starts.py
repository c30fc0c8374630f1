import pickle

import gymnasium
import numpy as np
import pytest

from hearts_env import Collector, Endgame, Tables, evaluate, hearts_v0
from tests.helpers import hold_hand, random_actions

TWO = Endgame("two-tricks")


def edges(scores):
    scores = np.asarray(scores)
    return (scores.sum(-1, keepdims=True) - scores) / 3 - scores


def test_every_episode_is_a_fresh_deal_of_the_endgame():
    tables, seen = Tables(64, seed=0, start="two-tricks"), []
    step = tables.reset()
    assert tables.start == TWO
    assert tables.views().packed.tobytes() == TWO.sample(64, seed=0).views().packed.tobytes()
    for _ in range(4):
        assert {view.plays for view in tables.views()} == {TWO.plays}
        seen += map(tuple, tables.bitboards().tolist())
        for card in range(8):
            step = tables.step(step.action_mask.argmax(1))
            assert (step.done == (card == 7)).all()
    assert len({*seen}) > 230


@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("skip_forced", [False, True])
@pytest.mark.parametrize("opponents", [None, "random", lambda view: view.legal[0]])
def test_each_seats_rewards_add_up_to_its_edge(dense, skip_forced, opponents):
    keywords = {"dense": dense, "skip_forced": skip_forced, "opponents": opponents}
    collector = Collector(32, seed=0, start=TWO, **keywords)
    seats = slice(1 if opponents else 4)
    step, earned, rng = collector.reset(), np.zeros((32, 4)), np.random.default_rng(0)
    episodes = 0
    for _ in range(16):
        step, made = collector.step(random_actions(step.action_mask, rng))
        earned[made.table, made.seat] += 26 * made.reward
        ended = step.done
        assert earned[ended, seats] == pytest.approx(edges(step.scores)[ended, seats], abs=1e-4)
        assert made.done.sum() == earned[ended, seats].size
        earned[ended] = 0
        episodes += ended.sum()
    assert episodes >= 64


def test_pettingzoo_plays_it_under_its_own_rules():
    endgame = Endgame(hold_hand("omnibus", 0, 3))
    env = pickle.loads(pickle.dumps(hearts_v0.env(start=endgame, dense=True)))
    assert env.rules == endgame.rules
    for seed in (0, None):
        env.reset(seed)
        earned = dict.fromkeys(env.agents, 0)
        for agent in env.agent_iter():
            observation, reward, over, _, _ = env.last()
            earned[agent] += 26 * reward
            env.step(None if over else observation["action_mask"].argmax())
        assert [*earned.values()] == pytest.approx(edges(env.game.scores))
        assert env.game.hands[0].plays[:40] == endgame.plays


@pytest.mark.parametrize(("mode", "episodes"), [("NextStep", 4), ("SameStep", 6)])
def test_gymnasium_plays_it(mode, episodes):
    envs = gymnasium.make_vec("Hearts-v0", 3, start="two-tricks", autoreset_mode=mode)
    envs.reset(seed=0)
    ends = sum(envs.step(envs.action_masks().argmax(1))[2] for _ in range(12))
    assert ends.tolist() == [episodes] * 3
    env = gymnasium.make("Hearts-v0", start="two-tricks").unwrapped
    env.reset(seed=0)
    assert env.game.view().plays[:44] == TWO.plays


def test_given_games_are_followed_by_fresh_deals():
    tables, games = Tables(4, seed=0, start=TWO), TWO.games()[:4]
    step = tables.reset(options={"games": games})
    assert (tables.games().packed["hands"] == games.packed["hands"]).all()
    for _ in range(8):
        step = tables.step(step.action_mask.argmax(1))
    assert {view.plays for view in tables.views()} == {TWO.plays}


def test_what_does_not_fit_an_endgame_is_refused(tmp_path):
    with pytest.raises(ValueError, match="are 'standard', not 'omnibus'"):
        Tables(1, start=TWO, rules="omnibus")
    with pytest.raises(ValueError, match="cannot be used with a match"):
        hearts_v0.env(start=TWO, episode="match")
    with pytest.raises(ValueError, match="begins a whole hand"):
        Tables(1, start=TWO).reset(options={"direction": "hold"})
    with pytest.raises(ValueError, match="cannot be recorded"):
        evaluate("random", start=TWO, record=tmp_path / "hands.jsonl")
    assert not [*tmp_path.iterdir()]
