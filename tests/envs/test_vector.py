"""The native vector env beside Gymnasium's own loop over single envs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode, SyncVectorEnv


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("episode", ["hand", "match"])
def test_it_matches_a_loop_of_envs(mode, flat, episode):
    keywords = {"opponents": "random", "flat": flat, "episode": episode, "rules": {"max_hands": 2}}
    native = gymnasium.make_vec("hearts_env:Hearts-v0", 3, autoreset_mode=mode, **keywords)
    looped = SyncVectorEnv(
        [lambda: gymnasium.make("Hearts-v0", **keywords)] * 3, autoreset_mode=mode
    )
    assert not isinstance(native, SyncVectorEnv)
    assert native.metadata["autoreset_mode"] == mode
    assert native.observation_space == looped.observation_space
    outcome, endings = native.reset(seed=[4, 5, 6]), 0
    np.testing.assert_equal(outcome, looped.reset(seed=[4, 5, 6]))
    for _ in range(70):
        actions = outcome[-1]["action_mask"].argmax(axis=1)
        outcome, expected = native.step(actions), looped.step(actions)
        assert outcome[1] == pytest.approx(expected[1], abs=1e-6)
        for info in (outcome[-1], expected[-1]):
            info["final_obs"] = list(info.get("final_obs", []))
        np.testing.assert_equal([outcome[0], *outcome[2:]], [expected[0], *expected[2:]])
        endings += (outcome[2] | outcome[3]).sum()
    assert endings >= 6


def test_the_defaults():
    envs = gymnasium.make_vec("Hearts-v0", 2)
    assert envs.metadata["autoreset_mode"] == AutoresetMode.NEXT_STEP
    explicit = gymnasium.make_vec("Hearts-v0", 2, opponents="intermediate", flat=False)
    hold = {"direction": "hold"}
    np.testing.assert_equal(envs.reset(seed=0, options=hold), explicit.reset(seed=0, options=hold))


def test_a_mode_that_it_lacks_is_refused():
    with pytest.raises(ValueError, match="NextStep, SameStep"):
        gymnasium.make_vec("Hearts-v0", 2, autoreset_mode=AutoresetMode.DISABLED)
