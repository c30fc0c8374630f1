"""The native vector env beside Gymnasium's own loop over single envs."""

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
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


def test_an_unknown_mode_is_refused():
    with pytest.raises(ValueError, match="NextStep, SameStep, Disabled"):
        gymnasium.make_vec("Hearts-v0", 2, autoreset_mode="never")


def make(n=3, **keywords):
    return gymnasium.make_vec("Hearts-v0", n, opponents="random", **keywords)


def first_legal(envs):
    return envs.action_masks().argmax(axis=1)


@pytest.mark.parametrize("seed", [None, [7, 8, 9]])
def test_without_autoreset_it_matches_a_loop_of_envs(seed):
    native = make(autoreset_mode=AutoresetMode.DISABLED)
    looped = SyncVectorEnv(
        [lambda: gymnasium.make("Hearts-v0", opponents="random")] * 3, autoreset_mode="Disabled"
    )
    np.testing.assert_equal(native.reset(seed=[4, 5, 6]), looped.reset(seed=[4, 5, 6]))
    partial_resets = 0
    for moment in range(60):
        actions = first_legal(native)
        outcome, expected = native.step(actions), looped.step(actions)
        assert outcome[1] == pytest.approx(expected[1], abs=1e-6)
        np.testing.assert_equal([outcome[0], *outcome[2:]], [expected[0], *expected[2:]])
        if outcome[2].any():
            with pytest.raises(ResetNeeded, match="reset_mask"):
                native.step(actions)
        if (mask := outcome[2] | (np.arange(3) == moment)).any():
            partial_resets += not mask.all()
            both = [
                envs.reset(seed=seed, options={"reset_mask": mask}) for envs in (native, looped)
            ]
            np.testing.assert_equal(*both)
    assert partial_resets > 6


def test_one_seed_with_a_mask_gives_those_tables_what_a_full_reset_would():
    envs, mask = make(), np.array([False, True, True])
    before = envs.reset(seed=0)[0]["observation"]
    options = {"reset_mask": mask}
    after = envs.reset(seed=1, options=options)[0]["observation"]
    fresh = make().reset(seed=1)[0]["observation"]
    np.testing.assert_equal(after, np.where(mask[:, None], fresh, before))
    assert "reset_mask" in options


def test_a_bad_mask_is_refused():
    envs = make()
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": np.array([True, False, False])})
    envs.reset(seed=0)
    for mask in ([0, 1, 1], [True], None):
        with pytest.raises(ValueError, match=r"reset_mask must be a bool array of shape \(3,\)"):
            envs.reset(options={"reset_mask": mask})


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_table_outside_the_steps_mask_waits_and_loses_nothing(mode):
    keywords = {"autoreset_mode": mode, "dense": True}
    steady, halting, rng = make(**keywords), make(**keywords), np.random.default_rng(0)
    steady.reset(seed=0), halting.reset(seed=0)
    expected = [steady.step(first_legal(steady))[1:3] for _ in range(80)]
    moves = np.zeros(3, int)
    for _ in range(80):
        mask = rng.random(3) < 0.6
        _, rewards, ended, *_ = halting.step(np.where(mask, first_legal(halting), 99), mask=mask)
        for row in range(3):
            due = [each[row] for each in expected[moves[row]]] if mask[row] else [0, False]
            assert [rewards[row], ended[row]] == due
        moves += mask
