"""`hand_over` and `episode_over`, wherever a policy plays."""

from collections import defaultdict

import gymnasium
import numpy as np
import pytest

from hearts_env import (
    Game,
    Games,
    Policy,
    Pool,
    Rules,
    Tables,
    Views,
    evaluate,
    hearts_v0,
    round_robin,
)

SHORT = Rules(target=30)


class Listener(Policy):
    """Checks each call against what it has been shown under that key."""

    def __init__(self, name="listener"):
        self.name, self.failing = name, None
        self.asked, self.hands, self.ended = {}, defaultdict(list), {}

    def choose(self, view):
        assert view.key not in self.ended
        if self.hands.get(view.key):  # the last hand was shown before this one began
            assert sum(view.scores) > sum(self.hands[view.key][-1].scores)
        self.asked[view.key] = view
        return view.legal[0]

    def hand_over(self, views):
        self.fail("hand_over")
        for key, view in zip(views.keys.tolist(), views, strict=True):
            last = self.asked.get(key, view)
            assert (view.seat, view.scores, view.legal) == (last.seat, last.scores, ())
            self.hands[key].append(view)

    def episode_over(self, views):
        self.fail("episode_over")
        for view in views:
            assert view == self.hands[view.key][-1]
            assert view.key not in self.ended
            self.ended[view.key] = view

    def fail(self, hook):
        if self.failing == hook:
            self.failing = None
            raise RuntimeError(hook)

    def check(self):
        """Returns the number of episodes, once each is known to have been shown whole."""
        for key in self.ended:
            hands = self.hands[key]
            assert key in self.asked
            assert [len(view.plays) for view in hands] == [52] * len(hands)
            assert len({view.scores for view in hands}) == len(hands)
        return len(self.ended)


def lowest(view):
    return view.legal[0]


def steps_of(opponents, count=70, **keywords):
    tables = Tables(3, opponents=opponents, **{"rules": SHORT, "episode": "match"} | keywords)
    steps = [tables.reset(0)]
    for _ in range(count):
        steps.append(tables.step(steps[-1].action_mask.argmax(1)))
    return steps


def same(first, second):
    return all(map(np.array_equal, sum(map(tuple, first), ()), sum(map(tuple, second), ())))


def test_views_have_keys():
    views = [Game(seed=seed).view() for seed in range(3)]
    assert Views.of(views).keys.tolist() == [view.key for view in views]


@pytest.mark.parametrize(
    "keywords",
    [{}, {"episode": "hand"}, {"skip_forced": True}, {"rules": Rules(max_hands=2)}],
    ids=str,
)
def test_tables_show_each_hand_once_and_play_as_without_hooks(keywords):
    listener = Listener()
    steps = steps_of(listener, **keywords)
    assert same(steps, steps_of(lowest, **keywords))
    assert listener.check() == 3 * sum(step.done.sum() for step in steps) > 0


@pytest.mark.parametrize("nested", [False, True])
def test_a_pool_tells_the_member_that_played(nested):
    members = Listener("a"), Listener("b")
    pool = Pool(dict.fromkeys(members, 1))
    steps = steps_of(Pool({pool: 1}) if nested else pool)
    counts = [member.check() for member in members]
    assert min(counts) > 0
    assert sum(counts) == 3 * sum(step.done.sum() for step in steps)


def test_the_arena_shows_the_keys_that_act_was_shown():
    listener = Listener()
    evaluate(listener, "beginner", deals=2, rules=SHORT, episode="match")
    assert listener.check() == len(listener.asked) == 8
    listener = Listener()
    round_robin([listener, "beginner", "random"], deals=2)  # which replays its deals
    assert listener.check() == len(listener.asked) > 8


def test_one_table_shows_each_hand_of_a_match():
    listener = Listener()
    env = hearts_v0.env(opponents=listener, rules=SHORT, episode="match")
    env.reset(seed=0)
    for _ in env.agent_iter():
        seen, _, terminated, truncated, _ = env.last()
        env.step(None if terminated or truncated else int(seen["action_mask"].argmax()))
    assert listener.check() == 3
    assert {*map(len, listener.hands.values())} == {len(env.unwrapped.game.hands)}


def test_a_forfeit_ends_the_hand_and_the_episode():
    listener = Listener()
    env = gymnasium.make("Hearts-v0", opponents=listener, episode="match", on_illegal="forfeit")
    seen, _ = env.reset(seed=0)
    with pytest.warns(UserWarning, match="forfeited"):
        env.step(int(seen["action_mask"].argmin()))
    assert sorted(view.seat for view in listener.ended.values()) == [1, 2, 3]


def test_a_playout_is_an_episode_of_one_hand():
    over, listener = Game(SHORT, "match", 0), Listener()
    while not over.over:
        over.play(over.legal_cards()[0])
    Games.of([Game(SHORT, "match", 1), over]).playout(listener)
    assert listener.check() == len(listener.hands) == 4


def test_an_object_needs_only_one_hook():
    class Plain:
        choose, hand_over, ended = staticmethod(lowest), False, 0

        def episode_over(self, views):
            self.ended += len(views)

    evaluate(plain := Plain(), "beginner", deals=3)
    assert plain.ended == 12


@pytest.mark.parametrize("hook", ["hand_over", "episode_over"])
def test_a_hook_that_raises_leaves_the_tables_as_they_were(hook):
    listener = Listener()
    tables = Tables(3, opponents=listener, rules=SHORT)
    steps, listener.failing = [tables.reset(0)], hook
    for _ in range(20):
        before, cards = tables.simulator.tables.tobytes(), steps[-1].action_mask.argmax(1)
        try:
            steps.append(tables.step(cards))
        except RuntimeError:
            assert tables.simulator.tables.tobytes() == before
            listener.hands.clear()
            steps.append(tables.step(cards))
    assert listener.failing is None
    assert same(steps, steps_of(lowest, 20, episode="hand"))
