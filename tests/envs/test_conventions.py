"""PettingZoo's and Gymnasium's own checks, and the conventions that libraries count on."""

import functools
import importlib
import sys
import warnings

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from pettingzoo.test import (
    api_test,
    parallel_api_test,
    parallel_seed_test,
    render_test,
    seed_test,
    state_test,
)

from hearts_env import IllegalAction, hearts_v0

# The checkers ignore masks in places, and frown on any environment that has a Dict observation.
pytestmark = [
    pytest.mark.filterwarnings("ignore:.*The episode is forfeited"),
    pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test"),
]
ID = "hearts_env:Hearts-v0"


@pytest.fixture(
    params=[
        {"encoder": encoder, "episode": episode, "flat": flat}
        for encoder in ("compact", "history", "tokens")
        for episode in ("hand", "match")
        for flat in (False, True)
    ],
    ids=lambda keywords: "-".join(map(str, keywords.values())),
)
def keywords(request):
    return request.param


def test_pettingzoo_api(keywords):
    api_test(hearts_v0.env(**keywords), num_cycles=200)


def test_pettingzoo_api_with_bots_seated():
    api_test(hearts_v0.env(opponents={"player_0": "advanced", "player_2": "random"}))


def test_pettingzoo_seeds(keywords):
    seed_test(functools.partial(hearts_v0.env, **keywords), num_cycles=50)
    parallel_seed_test(functools.partial(hearts_v0.parallel_env, **keywords))


def test_pettingzoo_render(keywords):
    render_test(functools.partial(hearts_v0.env, **keywords))


def test_pettingzoo_state(keywords):
    state_test(hearts_v0.env(**keywords), hearts_v0.parallel_env(**keywords))


def test_pettingzoo_parallel_api(keywords):
    parallel_api_test(hearts_v0.parallel_env(**keywords), num_cycles=200)


def test_gymnasium_check_env(keywords):
    check_env(gymnasium.make(ID, **keywords).unwrapped)


@pytest.mark.parametrize("form", ["aec", "parallel"])
def test_pettingzoo_registry(form):
    env = pettingzoo.make(form, "hearts_env/hearts-v0", episode="match")
    env.reset(seed=0)
    assert env.agents == [f"player_{seat}" for seat in range(4)]


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_the_parallel_form_pays_every_seat_and_ends_once(episode):
    env = hearts_v0.parallel_env(episode=episode, reward="points", dense=True)
    observations, infos = env.reset(seed=0)
    earned = np.zeros(4)
    while env.agents:
        (mover,) = [agent for agent in env.agents if infos[agent]["to_move"]]
        card = observations[mover]["action_mask"].argmax()
        observations, rewards, terminated, _, infos = env.step({mover: card})
        earned += list(rewards.values())
        assert set(terminated.values()) == {not env.agents}
    assert -26 * earned == pytest.approx(env.game.scores, abs=1e-3)


def test_the_parallel_form_refuses_a_step_without_the_movers_card():
    env = hearts_v0.parallel_env()
    with pytest.raises(RuntimeError, match="call reset"):
        env.step({})
    env.reset(seed=0, options={"direction": "left"})
    with pytest.raises(IllegalAction, match="a card for player_0"):
        env.step({"player_1": 0})


def test_flat_observations_move_the_mask_to_info():
    flat, whole = gymnasium.make(ID, flat=True), gymnasium.make(ID)
    (observation, info), (expected, _) = flat.reset(seed=0), whole.reset(seed=0)
    assert np.array_equal(observation, expected["observation"])
    assert np.array_equal(info["action_mask"], expected["action_mask"])
    assert np.array_equal(flat.unwrapped.action_masks(), expected["action_mask"])


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_autoreset_matches_gymnasiums_own_loop(mode):
    native = gymnasium.make_vec(ID, num_envs=3, flat=True, autoreset_mode=mode)
    looped = SyncVectorEnv([lambda: gymnasium.make(ID, flat=True)] * 3, autoreset_mode=mode)
    ours, theirs = native.reset(seed=[4, 5, 6]), looped.reset(seed=[4, 5, 6])
    episodes = 0
    for _ in range(60):
        actions = ours[-1]["action_mask"].argmax(axis=1)
        ours, theirs = native.step(actions), looped.step(actions)
        np.testing.assert_equal((ours[0], *ours[2:4]), (theirs[0], *theirs[2:4]))
        assert ours[1] == pytest.approx(theirs[1])  # the native rewards are single precision
        assert ours[4].keys() == theirs[4].keys()
        np.testing.assert_equal(*[list(step[4].get("final_obs", ())) for step in (ours, theirs)])
        episodes += ours[2].sum()
    assert episodes >= 9


def test_a_learner_that_ignores_masks_is_warned_once_and_told_how():
    envs = gymnasium.make_vec(ID, num_envs=8)
    envs.reset(seed=0)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for card in range(20):
            envs.step(np.full(8, card))
    assert len(caught) == 1
    assert "observation['action_mask']" in str(caught[0].message)


@pytest.mark.parametrize(
    ("adapter", "packages"),
    [
        ("sb3", ("sb3_contrib", "stable_baselines3")),
        ("tianshou", ("tianshou",)),
        ("torchrl", ("tensordict", "torchrl")),
        ("rllib", ("ray",)),
        ("openspiel", ("pyspiel",)),
    ],
)
def test_a_missing_library_names_the_install_command(adapter, packages, monkeypatch):
    for name in [*packages, *(name for name in sys.modules if name.split(".")[0] in packages)]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, f"hearts_env.integrations.{adapter}", raising=False)
    with pytest.raises(ImportError, match=rf"pip install .*\[{adapter}\]"):
        importlib.import_module(f"hearts_env.integrations.{adapter}")
