"""Play 100 million random steps, checking every one, and fail if memory grows."""

import resource

import numpy as np

from hearts_env import Tables, hearts_v0, make_encoder, make_policy

STEPS, TABLES = 100_000_000, 512
MOST_GROWTH_KIB = 16 * 1024
SETTINGS = (
    {},
    {"rules": "omnibus", "episode": "match", "dense": True},
    {"rules": {"moon": "subtract", "max_hands": 3}, "episode": "match", "skip_forced": True},
    {"rules": "openspiel", "opponents": {1: "mixed"}, "dense": True},
)
SLICES = make_encoder("compact").slices
DECK = 2**52 - 1


class Watch:
    def __init__(self, seed, settings):
        self.tables, self.player = Tables(TABLES, seed, **settings), make_policy("random")
        self.step, self.earned, self.episodes = self.tables.reset(), np.zeros((TABLES, 4)), 0

    def advance(self):
        views = self.tables.views()
        self.check_cards(views.packed)
        step = self.tables.step(self.player.act(views), out=self.step)
        self.earned += step.rewards
        scores = step.scores[step.done]
        implied = ((scores.sum(axis=1, keepdims=True) - scores) / 3 - scores) / 26
        assert np.allclose(self.earned[step.done], implied, atol=1e-4), "a reward was lost"
        assert not (step.truncated & ~step.done).any()
        self.earned[step.done] = 0
        self.episodes += len(scores)

    def check_cards(self, views):
        piles = np.column_stack([self.tables.bitboards(), views["taken"], views["trick"]])
        assert (np.bitwise_or.reduce(piles, axis=1) == DECK).all(), "a card went missing"
        assert (piles.sum(axis=1) == DECK).all(), "a card is in two places"
        mask, observation = self.step.action_mask, self.step.observation
        assert mask.any(axis=1).all(), "a table has no legal card"
        assert (mask <= observation[:, SLICES["hand"]]).all(), "a legal card is not held"
        assert -1 <= observation.min() <= observation.max() <= 1, "an observation left its space"


class TurnWatch:
    """One PettingZoo table, which reaches the kernels by a way of its own."""

    def __init__(self):
        self.env, self.episodes = hearts_v0.env(episode="match", dense=True), 0
        self.env.reset(seed=0)
        self.earned, self.rng = 0.0, np.random.default_rng(0)

    def advance(self):
        seen, reward, terminated, truncated, _ = self.env.last()
        assert -1 <= seen["observation"].min() <= seen["observation"].max() <= 1
        self.earned += reward
        legal = np.flatnonzero(seen["action_mask"])
        self.env.step(None if terminated or truncated else self.rng.choice(legal))
        if not self.env.agents:
            assert abs(self.earned) < 1e-9, "a reward was lost"
            self.episodes += 1
            self.env.reset()


def soak(steps):
    """Returns the episodes finished and how far peak memory grew after the first tenth, in KiB."""
    watches = [Watch(seed, settings) for seed, settings in enumerate(SETTINGS)]
    watches += [TurnWatch()]
    peaks = []
    for _ in range(10):
        for _ in range(-(-steps // (10 * TABLES * len(SETTINGS)))):
            for watch in watches:
                watch.advance()
        peaks.append(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    return sum(watch.episodes for watch in watches), peaks[-1] - peaks[0]


if __name__ == "__main__":
    episodes, growth = soak(STEPS)
    print(f"{STEPS:,} steps, {episodes:,} episodes, no fault; memory grew by {growth:,} KiB")
    assert growth < MOST_GROWTH_KIB
