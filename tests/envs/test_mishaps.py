"""Hard use: pickling, code that raises once, attributes that are set, and narrow integers."""

import inspect
import pickle

import gymnasium
import numpy as np
import pytest

from hearts_env import (
    Collector,
    Game,
    IllegalAction,
    Pool,
    Tables,
    Views,
    evaluate,
    hearts_v0,
    make_encoder,
    make_policy,
)
from hearts_env.engine import moves
from hearts_env.envs.gym import HeartsEnv
from hearts_env.envs.simulator import kernels, single


def batch_cards(env):
    return env.views().action_mask.argmax(axis=1)


def vector(mode):
    return lambda **keywords: gymnasium.make_vec("Hearts-v0", 2, autoreset_mode=mode, **keywords)


def vector_cards(env):
    return env.action_masks().argmax(axis=1)


def one_card(env):
    return (env.game.legal_cards() or [None])[0]


# How to make each kind of environment, and how to find it a legal action.
KINDS = {
    "tables": (lambda **keywords: Tables(2, **keywords), batch_cards),
    "collector": (lambda **keywords: Collector(2, **keywords), lambda c: batch_cards(c.tables)),
    "gymnasium": (HeartsEnv, one_card),
    "next step": (vector("NextStep"), vector_cards),
    "same step": (vector("SameStep"), vector_cards),
    "aec": (hearts_v0.env, one_card),
    "parallel": (hearts_v0.parallel_env, lambda env: dict.fromkeys(env.agents, one_card(env))),
}
kinds = pytest.mark.parametrize(("make", "action"), KINDS.values(), ids=KINDS)


def lent(thing, writable):
    """Two copies that are unpickled from the same out-of-band memory."""
    buffers = []
    data = pickle.dumps(thing, 5, buffer_callback=buffers.append)
    buffers = [(bytearray if writable else bytes)(buffer.raw()) for buffer in buffers]
    return [pickle.loads(data, buffers=buffers) for _ in range(2)]


@kinds
@pytest.mark.parametrize("writable", [False, True])
def test_an_unpickled_environment_owns_its_arrays(make, action, writable):
    env = make(opponents="beginner")
    env.reset(seed=0)
    one, other = lent(env, writable)
    expected = [env.step(action(env)) for _ in range(12)]
    for twin in (one, other):
        np.testing.assert_equal([twin.step(action(twin)) for _ in range(12)], expected)
        twin.reset()


@pytest.mark.parametrize("writable", [False, True])
def test_unpickled_games_views_and_bots_own_theirs(writable):
    game = Game(seed=0)
    things = game, game.view(), Views.of([game.view()]), make_policy("beginner")
    (one, view, views, bot), (other, _, other_views, _) = lent(things, writable)
    one.play(bot.choose(view))
    assert other.view() == view == game.view() != one.view()
    assert not np.shares_memory(views.packed, other_views.packed)


class Fuse:
    """An encoder and a policy that raise on the call that `fuse` counts down to."""

    space, fuse = make_encoder("compact").space, 0

    def burn(self):
        self.fuse -= 1
        if self.fuse == 0:
            raise ZeroDivisionError

    def __call__(self, views):
        self.burn()
        return views.encode()

    def act(self, views):
        self.burn()
        return views.action_mask.argmax(axis=1)


@kinds
@pytest.mark.parametrize("part", ["encoder", "opponents"])
@pytest.mark.parametrize("call", [1, 2])
def test_code_that_raises_once_costs_nothing(make, action, part, call):
    def run(fragile):
        fuse, pool, outcomes, failures = Fuse(), Pool({"beginner": 1}), [], 0
        if part == "opponents":
            pool.add(fuse, weight=5)
        keywords = {"encoder": fuse} if part == "encoder" else {}
        env = make(opponents=pool, dense=True, episode="match", rules={"max_hands": 2}, **keywords)

        def retried(attempt):
            nonlocal failures
            fuse.fuse, results = call * fragile, repr(pool.results)
            try:
                return attempt()
            except ZeroDivisionError:
                failures += 1
                assert repr(pool.results) == results
                return attempt()

        outcomes.append(retried(lambda: env.reset(seed=3)))
        while not sum(result.episodes for result in pool.results.values()):
            outcomes.append(retried(lambda: env.step(action(env))))
            outcomes.append(dict(getattr(env, "rewards", {})))
        outcomes.append(retried(env.reset))
        return repr([outcomes, pool.results]), failures

    with np.printoptions(threshold=10**6):
        (steady, _), (shaken, failures) = run(False), run(True)
    assert shaken == steady
    assert failures or call == 2 or (make is hearts_v0.env and part == "encoder")


@pytest.mark.parametrize("part", ["encoder", "opponents"])
def test_a_step_that_fails_leaves_its_buffers_as_they_were(part):
    fuse, failures = Fuse(), 0
    tables = Tables(8, seed=0, dense=True, **{part: fuse})
    step = tables.reset()
    for call in [*range(1, 10)] * 20:
        fuse.fuse, before = call, [array.copy() for array in step]
        try:
            tables.step(step.action_mask.argmax(axis=1), out=step)
        except ZeroDivisionError:
            failures += 1
            np.testing.assert_equal([*step], before)
    assert failures


def test_a_seed_cannot_be_set_either():
    for env in (Tables(1, seed=2), Collector(1, seed=2)):
        assert env.seed == 2
        with pytest.raises(AttributeError, match=r"call reset\(seed="):
            env.seed = 3


@kinds
def test_a_keyword_can_be_read_but_not_set(make, action):
    pool = Pool({"random": 1})
    env = make(opponents=pool, reward="points")
    assert (env.opponents, env.reward, env.episode) == (pool, "points", "hand")
    with pytest.raises(AttributeError, match=r"opponents is fixed .* opponents=Pool"):
        env.opponents = "advanced"
    for name in ("rules", "episode", "encoder", "reward", "dense", "flat", "threads"):
        with pytest.raises(AttributeError, match=f"Make a new one with {name}="):
            setattr(env, name, None)


@pytest.mark.parametrize(
    ("make", "takes", "refuses"),
    [
        (Tables, "skip_forced", "flat"),
        (Collector, "skip_forced", "render_mode"),
        (HeartsEnv, "flat", "threads"),
        (hearts_v0.parallel_env, "on_illegal", "autoreset_mode"),
    ],
)
def test_an_environment_lists_its_own_keywords_and_refuses_the_others(make, takes, refuses):
    listed = inspect.signature(make).parameters
    assert (listed["encoder"].default, takes in listed, refuses in listed) == (
        "compact",
        True,
        False,
    )
    with pytest.raises(TypeError, match=f"Unknown keyword '{refuses}'"):
        make(**{refuses: 1})


def test_a_keyword_cannot_be_set_through_wrappers_either():
    with pytest.raises(AttributeError, match="opponents is fixed"):
        gymnasium.make("Hearts-v0", opponents="random").set_wrapper_attr("opponents", "advanced")


def test_a_subclass_cannot_set_a_keyword():
    class Switching(HeartsEnv):
        def switch(self):
            self.opponents = "advanced"

    with pytest.raises(AttributeError, match="opponents is fixed when Switching is made"):
        Switching(opponents="random").switch()
    with pytest.raises(TypeError, match=r"Hard\.opponents would be ignored"):

        class Hard(Tables):
            opponents = "advanced"


def test_one_seats_opponent_cannot_be_replaced():
    tables = Tables(1, opponents=["random", "beginner", "random"])
    with pytest.raises(TypeError, match="item assignment"):
        tables.opponents[1] = make_policy("beginner")
    assert tables.opponents[1].name == "random-v0"


def test_a_policy_cannot_play_false():
    class Careless:
        def act(self, views):
            return [view.legal[0] or False for view in views]

    with pytest.raises(IllegalAction, match="False is not a card"):
        evaluate(Careless(), "random", deals=20)


def test_the_game_reads_each_finished_hand_once(monkeypatch):
    read, finished_hand = [], single.finished_hand
    monkeypatch.setattr(single, "finished_hand", lambda *a: read.append(1) or finished_hand(*a))
    env = HeartsEnv(opponents="random", episode="match", rules={"target": 999, "max_hands": 9})
    env.reset(seed=0)
    while not env.game.over:
        env.step(one_card(env))
    assert [hand.number for hand in env.game.hands] == [*range(1, 10)]
    assert len(read) == 9


def test_kernels_get_the_same_arrays_where_integers_default_to_32_bits(monkeypatch):
    def tour():
        for make, action in KINDS.values():
            env = make(opponents=lambda view: view.legal[0])
            env.reset(seed=0, options={"direction": "hold"})
            for _ in range(13):
                env.step(action(env))
        evaluate("random", "random", deals=2, episode="match")
        found = (*vars(kernels).values(), *vars(moves).values())
        return [len(each.signatures) for each in found if hasattr(each, "signatures")]

    def narrowed(make, dtype_place):
        def made(*args, **keywords):
            array, typed = make(*args, **keywords), len(args) > dtype_place or "dtype" in keywords
            return array if typed or array.dtype != np.int64 else array.astype(np.int32)

        return made

    compiled = tour()
    for name, dtype_place in (("array", 1), ("full", 2), ("arange", 3), ("where", 3)):
        monkeypatch.setattr(np, name, narrowed(getattr(np, name), dtype_place))
    assert tour() == compiled
