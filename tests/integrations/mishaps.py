"""What every adapter must stand up to, given a way to make one and to play on with it."""

import numpy as np
import pytest

from hearts_env import Pool, make_encoder


class Hiccup(Exception):
    pass


class Flaky:
    """An opponent, and the `compact` encoder, that once armed raise at one call in `period`."""

    def __init__(self, period):
        self._compact, self.period, self.calls, self.raised = make_encoder("compact"), period, 0, 0
        self.space, self.armed = self._compact.space, False

    def _count(self):
        self.calls += self.armed
        if self.armed and self.calls % self.period == 0:
            self.raised += 1
            raise Hiccup

    def __call__(self, views):
        self._count()
        return self._compact(views)

    def act(self, views):
        self._count()
        return views.action_mask.argmax(axis=1)


def retried(call, *arguments, **keywords):
    for _ in range(1000):
        try:
            return call(*arguments, **keywords)
        except Hiccup:
            pass
    raise AssertionError("the call never went through")


def check_retries(play):
    """`play(arm, **keywords)` calls `arm()` once it is set up, and returns what it collected."""
    for role in ("encoder", "opponents"):
        runs = []
        for flaky in (Flaky(10**9), Flaky(17)):
            keywords = {"opponents": "beginner", "dense": True, role: flaky}
            runs.append(play(lambda flaky=flaky: setattr(flaky, "armed", True), **keywords))
        assert flaky.raised >= 2
        np.testing.assert_equal(*runs)


def check_pool(make, play):
    """`make(**keywords)` gives an adapter, and `play(adapter)` finishes a hand at each table."""
    pool = Pool({"random": 1, "beginner": 0})
    adapter = make(opponents=pool, reward="team")
    assert (adapter.opponents, adapter.reward) == (pool, "team")
    play(adapter)
    assert pool.results["random"].episodes > 0 == pool.results["beginner"].episodes
    pool.weights.update({"random": 0, "beginner": 1})
    play(adapter)
    pool.clear_results()
    play(adapter)
    assert pool.results["beginner"].episodes > 0 == pool.results["random"].episodes
    with pytest.raises(AttributeError, match="Pool"):
        adapter.opponents = "advanced"
    with pytest.raises(AttributeError, match="dense="):
        adapter.dense = True
