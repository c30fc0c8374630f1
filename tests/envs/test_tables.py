import pickle

import gymnasium
import numpy as np
import pytest

from hearts_env import Collector, IllegalAction, Tables, make_policy
from tests.benchmarks.scaling import peak_bytes, play
from tests.helpers import ENCODERS, random_actions


def run(tables, steps, reuse=False, rows=slice(None)):
    step, history = tables.reset(), []
    for _ in range(steps):
        step = tables.step(step.action_mask.argmax(axis=1), out=step if reuse else None)
        history.append([array[rows].copy() for array in step])
    return history


@pytest.mark.parametrize("opponents", [None, "mixed"])
def test_a_table_plays_the_same_whatever_the_batch_size_threads_or_buffers(opponents):
    expected = run(Tables(3, seed=1, opponents=opponents), 70)
    for threads, reuse in [(1, True), (3, False)]:
        tables = Tables(400, seed=1, threads=threads, opponents=opponents)
        np.testing.assert_equal(run(tables, 70, reuse, slice(3)), expected)


def test_threads_cover_every_table():
    np.testing.assert_equal(run(Tables(2500, 1, threads=2), 3), run(Tables(2500, 1), 3))


def test_a_finished_table_deals_again_at_once():
    tables = Tables(1, seed=0, rules={"pass_cycle": ["hold"]})
    *before, (observation, mask, _, rewards, scores, done, truncated), after = run(tables, 53)
    assert not any(step[5] or step[3].any() for step in before)
    assert (done[0], truncated[0], scores.sum()) == (True, False, 26)
    assert rewards[0] == pytest.approx(((26 - scores[0]) / 3 - scores[0]) / 26)
    assert observation[0, :52].sum() == 13
    assert mask[0].nonzero()[0].tolist() == [0]
    assert not after[4].any()


@pytest.mark.parametrize("encoder", ENCODERS)
def test_views_match_the_step(encoder):
    tables, rng = Tables(20, seed=0, encoder=encoder), np.random.default_rng(0)
    step = tables.reset()
    for _ in range(70):
        views = tables.views()
        assert np.array_equal(views.encode(encoder), step.observation)
        assert np.array_equal(views.action_mask, step.action_mask)
        assert [view.seat for view in views] == step.seat.tolist()
        step = tables.step(random_actions(step.action_mask, rng))


def test_skipping_forced_moves_loses_no_reward():
    tables = Tables(64, seed=0, skip_forced=True, dense=True, reward="points")
    step, earned, episodes = tables.reset(), np.zeros((64, 4)), 0
    for _ in range(150):
        assert (step.action_mask.sum(axis=1) > 1).all()
        step = tables.step(step.action_mask.argmax(axis=1))
        earned += step.rewards
        assert earned[step.done] == pytest.approx(-step.scores[step.done] / 26, abs=1e-5)
        earned[step.done], episodes = 0, episodes + step.done.sum()
    assert episodes > 128


def test_one_illegal_action_leaves_every_table_unchanged():
    tables = Tables(8, seed=0)
    step, saved = tables.reset(), pickle.dumps(tables)
    actions = step.action_mask.argmax(axis=1)
    actions[5] = step.action_mask[5].argmin()
    with pytest.raises(IllegalAction, match=r"Table 5: .* Legal cards: "):
        tables.step(actions)
    assert pickle.dumps(tables) == saved


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ([0], r"shape \(2,\)"),
        ([[0], [0]], r"shape \(2,\)"),
        ([[0], [0, 1]], "not an array"),
        (None, "shape"),
        ([0.0, 0.0], "must be integers"),
        ([False, False], "must be integers"),
        ([False, 0], "False is not a card"),
        ((0, np.False_), "is not a card"),
        ([0, np.array(False)], "is not a card"),
        ([0, 52], "52 is not a card"),
        ([0, 64], "64 is not a card"),
        ([-1, 0], "-1 is not a card"),
        ([0, 2**70], "is not a card"),
        (np.array([0, 2**64 - 1], np.uint64), "is not a card"),
        (["2C", "ZZ"], "'ZZ' is not a card"),
    ],
    ids=str,
)
def test_malformed_actions(actions, message):
    tables = Tables(2, seed=0, rules={"pass_cycle": ["hold"]})
    tables.reset()
    with pytest.raises(IllegalAction, match=message):
        tables.step(actions)


def test_a_failing_opponent_changes_nothing():
    bot, broken = make_policy("beginner"), []

    def fragile(view):
        return 99 if broken and view.seat == 3 else bot.choose(view)

    tables = Tables(4, seed=0, opponents=fragile, rules={"pass_cycle": ["hold"]})
    step, before = tables.reset(), list(tables.views())
    broken.append(True)
    with pytest.raises(IllegalAction, match="fragile chose badly"):
        tables.step(step.action_mask.argmax(axis=1))
    assert list(tables.views()) == before


def test_unfit_buffers_are_refused():
    tables = Tables(4, seed=0)
    actions = tables.reset().action_mask.argmax(axis=1)
    with pytest.raises(ValueError, match=r"out\.observation must be .* \(4, 512\)"):
        tables.step(actions, out=Tables(3).reset())


def test_stepping_before_reset():
    with pytest.raises(RuntimeError, match=r"call reset\(\)"):
        Tables(1).step([0])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"n": 0}, "number of tables"),
        ({"n": 10**12}, "GiB of memory"),
        ({"threads": 0}, "threads"),
        ({"rewards": "win"}, "Did you mean 'reward'"),
        ({"reward": "point"}, "Did you mean 'points'"),
        ({"reward": "win", "dense": True}, "cannot use it"),
        ({"encoder": "compakt"}, "Did you mean 'compact'"),
        ({"opponents": "advansed"}, "Did you mean 'advanced'"),
        ({"opponents": {4: "random"}}, "Unknown seat"),
        ({"opponents": ["random"]}, r"\[left, across, right\]"),
        ({"opponents": dict.fromkeys(range(4), "random")}, "at least one"),
    ],
    ids=str,
)
def test_bad_keywords(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        Tables(**{"n": 1} | keywords)


def play_vector(n, steps):
    envs = gymnasium.make_vec("Hearts-v0", n, opponents="random")
    seen = envs.reset(seed=0)[0]
    for _ in range(steps):
        seen = envs.step(seen["action_mask"].argmax(axis=1))[0]


def play_collector(n, steps):
    collector = Collector(n, rules={"pass_cycle": ["hold"]})
    step = collector.reset(seed=0)
    for _ in range(steps):
        step, _transitions = collector.step(step.action_mask.argmax(axis=1))


@pytest.mark.parametrize(
    ("work", "module"),
    [
        (play, "simulator.simulator"),
        (play_vector, "simulator.simulator"),
        (play_collector, "collector"),
    ],
)
def test_the_memory_check_allows_for_the_peak(work, module, monkeypatch):
    budgets = []
    monkeypatch.setattr(f"hearts_env.envs.{module}.check_memory", lambda _, b: budgets.append(b))
    work(1, 53)
    assert peak_bytes(lambda: work(2000, 53)) <= 2000 * budgets[0]


@pytest.mark.parametrize("encoder", ENCODERS)
def test_every_byte_of_a_reused_step_is_written(encoder):
    keywords = {"encoder": encoder, "episode": "match", "rules": "omnibus"}
    fresh, reused = Tables(16, seed=0, **keywords), Tables(16, seed=0, **keywords)
    step, out = fresh.reset(), reused.reset()
    for _ in range(140):
        actions = step.action_mask.argmax(axis=1)
        for array in out:
            array.view(np.uint8).fill(0xFF)
        step = fresh.step(actions)
        np.testing.assert_equal(tuple(reused.step(actions, out=out)), tuple(step))
