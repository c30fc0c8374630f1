import collections
import copy
import math
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import gymnasium
import numpy as np
import pytest

from hearts_env import Game, Policy, Pool, Tables, evaluate, hearts_v0, make_policy
from tests.envs.test_mishaps import kinds

LEVELS = {"random": 1, "beginner": 2, "intermediate": 1}


class Spy(Policy):
    """Plays the lowest card, and notes whom it played for."""

    def __init__(self, name):
        self.name, self.keys, self.calls = name, collections.Counter(), 0

    def act(self, views):
        self.calls += 1
        self.keys.update(view.key for view in views)
        return views.action_mask.argmax(axis=1)


def play(tables, steps):
    return [tables.step(tables.views().action_mask.argmax(axis=1)) for _ in range(steps)]


def dealt(n, opponents, **keywords):
    tables = Tables(n, seed=0, opponents=opponents, **keywords)
    tables.reset()
    return tables


def test_members_are_drawn_by_weight_for_each_seat_and_episode():
    spies = Spy("a"), Spy("b"), Spy("never")
    play(dealt(200, Pool(dict(zip(spies, (1, 3, 0), strict=True)))), 40)
    a, b, never = (spy.keys.keys() for spy in spies)
    assert not a & b
    assert not never
    assert len(b) / len(a | b) == pytest.approx(0.75, abs=0.03)


def test_a_pool_within_a_pool_makes_a_draw_of_its_own():
    a, b, c = spies = Spy("a"), Spy("b"), Spy("c")
    dealt(600, Pool({Pool({a: 1, b: 1}): 1, c: 1}), rules={"pass_cycle": ["hold"]})
    seats = np.array([len(spy.keys) for spy in spies])
    assert seats / seats.sum() == pytest.approx([0.25, 0.25, 0.5], abs=0.05)


def test_one_thread_may_change_a_pool_while_others_step_its_tables():
    pool, bot, interval = Pool({"random": 1}), make_policy("random"), sys.getswitchinterval()
    all_tables = [dealt(2, pool) for _ in range(2)]
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor() as threads:
            jobs, number = [threads.submit(play, tables, 300) for tables in all_tables], 0
            while not all(job.done() for job in jobs):
                pool.add(bot, name=str(number := number + 1))
                pool.remove(next(iter(pool.weights)))
    finally:
        sys.setswitchinterval(interval)
    episodes = sum(step.done.sum() for job in jobs for step in job.result())
    assert sum(result.episodes for result in pool.results.values()) == 3 * episodes


def test_tables_seat_the_members_that_act_would_ask():
    pool = Pool(LEVELS, seed=4)
    seated = play(dealt(300, pool, threads=2), 40)
    asked = play(dealt(300, disguised(Pool(LEVELS, seed=4))), 40)
    np.testing.assert_equal([*map(tuple, seated)], [*map(tuple, asked)])
    assert not np.array_equal(play(dealt(300, Pool(LEVELS, seed=5)), 40)[-1][0], seated[-1][0])


def disguised(pool):
    """The same play, from something that tables do not know to be a pool."""
    return type("Hidden", (), {"act": staticmethod(pool.act)})


def test_a_seat_keeps_a_removed_member_to_the_end_of_its_episode():
    old, new = Spy("old"), Spy("new")
    pool = Pool({old: 1})
    tables = dealt(8, pool, rules={"pass_cycle": ["hold"]})
    play(tables, 5)
    pool.add(new, weight=2)
    pool.remove("old")
    play(tables, 7)
    assert not new.calls
    play(tables, 14)
    assert list(old.keys.values()) == [13] * 24
    assert {name: result.episodes for name, result in pool.results.items()} == {
        "old": 24,
        "new": 24,
    }
    pool.clear_results()
    assert list(pool.results) == list(pool.weights) == ["new"]
    assert pool.results["new"].episodes == 0
    assert math.isnan(pool.results["new"].edge)


def test_a_pool_that_is_asked_directly_keeps_its_members_too():
    old, new = Spy("old"), Spy("new")
    pool = Pool({old: 1})
    for _ in range(2):  # the same keys come round again
        game = Game(seed=0, direction="hold")
        for move in range(52):
            if move == 4 and "old" in pool.weights:
                pool.add(new)
                pool.remove("old")
            game.play(pool.choose(game.view()))
    assert (old.calls, new.calls) == (52, 52)


def test_a_long_series_of_members_takes_no_more_room():
    pool = Pool({"random": 1})
    tables = dealt(4, pool)
    for number in range(30):
        pool.add("beginner", name=str(number))
        pool.remove(next(iter(pool.weights)))
        play(tables, 8)
    assert len(tables.simulator.lineup.bots) < 8
    assert sum(result.episodes for result in pool.results.values()) % 3 == 0


@kinds
def test_it_follows_new_weights_in_every_environment(make, action):
    pool = Pool({"random": 1, "beginner": 0})
    env = make(opponents=pool, rules={"pass_cycle": ["hold"]})
    for counted in ("random", "beginner"):
        pool.clear_results()
        env.reset(seed=0)
        for _ in range(13):
            env.step(action(env))
        episodes = {name: each.episodes for name, each in pool.results.items() if each.episodes}
        assert episodes in ({counted: 3}, {counted: 6})
        pool.weights.update({"random": 0, "beginner": 1})


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("seats", [(1, 2, 3), (1, 3), (2,)])
@pytest.mark.parametrize("member", ["beginner", Spy("spy")], ids=["compiled", "python"])
def test_the_edge_is_the_members_points_less_the_callers(episode, seats, member):
    pool, rules = Pool({member: 1}), {"max_hands": 2, "target": 999}
    steps = play(dealt(9, dict.fromkeys(seats, pool), episode=episode, rules=rules), 130)
    scores = np.concatenate([step.scores[step.done] for step in steps])
    edge = scores[:, seats].mean() - np.delete(scores, seats, axis=1).mean()
    (result,) = pool.results.values()
    assert result.episodes == len(scores) * len(seats) > 0
    assert result.edge == pytest.approx(edge / (2 if episode == "match" else 1))


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_forfeits_and_the_arena_add_no_results():
    pool = Pool({"random": 1})
    env = gymnasium.make("Hearts-v0", opponents=pool)
    assert env.step(env.reset(seed=0)[1]["action_mask"].argmin())[2]
    assert (
        evaluate("beginner", pool, deals=20).edge == evaluate("beginner", "random", deals=20).edge
    )
    assert pool.results["random"].episodes == 0
    assert env.unwrapped.opponents is pool


def test_each_python_member_is_asked_once_for_each_batch():
    spies = [Spy(name) for name in "abc"]
    dealt(100, Pool(dict.fromkeys(spies, 1)), rules={"pass_cycle": ["hold"]})
    assert [spy.calls for spy in spies] == [3] * 3  # at most three seats play before North


def test_nothing_tells_the_learner_which_member_it_faces():
    """Members that play alike give the same observations and `info`, however they are drawn."""

    def watch(opponents):
        seen = []
        for env in (
            gymnasium.make("Hearts-v0", opponents=opponents),
            gymnasium.make_vec("Hearts-v0", 3, opponents=opponents, autoreset_mode="SameStep"),
        ):
            seen.append(env.reset(seed=0))
            for _ in range(13):
                seen.append(env.step(seen[-1][-1]["action_mask"].argmax(axis=-1)))
                seen[-1][-1].pop("final_obs", None)
        aec = hearts_v0.env(opponents=opponents)
        aec.reset(seed=0)
        tables = dealt(3, opponents)
        return [*seen, aec.last(), aec.game.view(0), *map(tuple, play(tables, 20)), *tables.views()]

    twins = Pool({"beginner": 1, make_policy("beginner").choose: 1}, seed=3)
    twins.add("beginner", 2, name="twin")
    np.testing.assert_equal(watch(twins), watch("beginner"))


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_a_copy_plays_on_alike_with_a_pool_of_its_own(duplicate):
    pool = Pool({**LEVELS, Spy("spy"): 1})
    tables = dealt(20, pool)
    play(tables, 20)
    pool.remove("random")
    twin = duplicate(tables)
    for each in (tables, twin):
        each.opponents.weights["spy"] = 5
    np.testing.assert_equal([*map(tuple, play(tables, 40))], [*map(tuple, play(twin, 40))])
    assert twin.opponents is not pool
    assert twin.opponents.results == pool.results


def test_a_pool_by_name():
    pool = make_policy("pool:advanced=1, search:worlds=8=0.5,random")
    assert pool.weights == {"advanced": 1, "search:worlds=8": 0.5, "random": 1}
    assert pool.name == "pool:advanced-v1=1,search-v0:worlds=8=0.5,random-v0=1"
    assert make_policy(pool.name).name == pool.name
    assert pool.batch_size == make_policy("search").batch_size
    assert make_policy("pool:search:worlds=8").weights == {"search:worlds=8": 1}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda pool: Pool({}), "cannot be empty"),
        (lambda pool: Pool(["random"]), "dict from policies to weights"),
        (lambda pool: Pool({"random": 0}), "random cannot all be zero"),
        (lambda pool: Pool({Spy("a"): 1, Spy("a"): 1}), "already has a member named 'a'"),
        (lambda pool: make_policy("pool:"), "cannot be empty"),
        (lambda pool: make_policy("pool:random=1,random=2"), "'random-v0' twice"),
        (lambda pool: make_policy("pool:random=lots"), "weight of 'random' .* 'lots'"),
        (lambda pool: make_policy("pool:random=nan"), "weight of 'random' .* nan"),
        (lambda pool: pool.add("random"), "already has a member named 'random'"),
        (lambda pool: pool.add("random-v0"), "named 'random', which is also random-v0"),
        (lambda pool: make_policy("pool:advanced,advanced-v1"), "'advanced-v1' twice"),
        (lambda pool: pool.add("search", -1), "weight of 'search' .* -1"),
        (lambda pool: pool.add("mixed", 10**400), "weight of 'mixed'"),
        (lambda pool: pool.add(Pool({pool: 1})), "member of itself"),
        (lambda pool: pool.remove("random"), "beginner cannot all be zero"),
        (lambda pool: pool.remove("randon"), "Did you mean 'random'"),
        (lambda pool: pool.weights.update({"beginner": 1, "random": math.inf}), "'random' .* inf"),
        (lambda pool: pool.weights.__setitem__("random", "1"), "weight of 'random'"),
        (lambda pool: pool.weights.__setitem__("expert", 1), "Unknown member 'expert'"),
    ],
)
def test_bad_input_is_refused_by_name_and_changes_nothing(change, message):
    pool = Pool({"random": 1, "beginner": 0})
    with pytest.raises((ValueError, TypeError), match=message):
        change(pool)
    assert pool.weights == {"random": 1, "beginner": 0}
    assert list(pool.results) == ["random", "beginner"]
    assert pool.batch_size == Policy.batch_size


@pytest.mark.parametrize("given", ["advanced", "advanced-v1"])
@pytest.mark.parametrize("asked", ["advanced", "advanced-v1"])
def test_either_spelling_finds_a_member(given, asked):
    pool = Pool({given: 1, "advanced-v0": 5})
    pool.weights[asked] += 1
    assert dict(pool.weights) == {given: 2, "advanced-v0": 5}
    pool.remove(asked)
    assert dict(pool.weights) == {"advanced-v0": 5}
    assert pool.results[asked].episodes == 0


def test_a_reused_name_loses_its_old_spelling():
    pool = Pool({"advanced": 1, "random": 1})
    pool.remove("advanced")
    pool.add("beginner", name="advanced")
    assert "advanced-v1" not in pool.weights
