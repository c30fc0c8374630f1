import copy
import functools
import warnings

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, MaskablePPO, RecurrentPPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize

from hearts_env import Game, Tables
from hearts_env.integrations.sb3 import CardPolicy, HeartsVecEnv, as_policy
from tests.docstrings import run_examples_of
from tests.integrations.audit import KEYWORDS, Rows, check_seat, check_temperature
from tests.integrations.mishaps import check_pool, check_retries, retried
from tests.programs import programs, run_briefly

ID = "hearts_env:Hearts-v0"
SMALL = {"n_steps": 80, "batch_size": 80, "n_epochs": 1, "seed": 0}


class Auditor(BaseCallback):
    """Reads the rollout buffer before training shuffles it."""

    def _on_rollout_start(self):
        self.after, self.ends = [], []

    def _on_step(self):
        steps = zip(self.locals["new_obs"], self.locals["infos"], strict=True)
        self.after.append([info.get("terminal_observation", seen) for seen, info in steps])
        self.ends.append(self.locals["dones"])
        return True

    def _on_rollout_end(self):
        buffer = self.model.rollout_buffer
        assert np.array_equal(buffer.episode_starts[1:], self.ends[:-1])
        columns = buffer.observations, buffer.action_masks, buffer.actions[..., 0], buffer.rewards
        columns += np.array(self.ends), np.array(self.after)
        self.hands = [
            check_seat(Rows(*(column[:, table] for column in columns)))
            for table in range(buffer.n_envs)
        ]


def subprocesses():
    keywords = {"flat": True, "render_mode": None, **KEYWORDS}
    return make_vec_env(ID, 2, env_kwargs=keywords, vec_env_cls=SubprocVecEnv)


@pytest.mark.parametrize(
    "make",
    [functools.partial(HeartsVecEnv, 8, **KEYWORDS), subprocesses],
    ids=["native", "subproc"],
)
def test_the_rollout_buffer_holds_true_transitions(make):
    env, auditor = make(), Auditor()
    MaskablePPO("MlpPolicy", env, **SMALL).learn(1, callback=auditor)
    env.close()
    assert len(auditor.hands) == env.num_envs
    assert min(auditor.hands) >= 5


@pytest.mark.filterwarnings("ignore:.*The episode is forfeited")
@pytest.mark.parametrize("flat", [False, True])
@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("encoder", ["compact", "history", "tokens"])
def test_check_env(encoder, episode, flat):
    check_env(gymnasium.make(ID, encoder=encoder, episode=episode, flat=flat).unwrapped)


@pytest.mark.parametrize(
    ("network", "flat", "normalized"),
    [("MlpPolicy", True, True), ("MultiInputPolicy", False, False), (CardPolicy, True, False)],
)
def test_a_saved_model_plays_as_sb3_would(network, flat, normalized, tmp_path):
    env = HeartsVecEnv(2, flat=flat)
    env = VecNormalize(env) if normalized else env
    trained = MaskablePPO(network, env, **SMALL).learn(1)
    trained.save(tmp_path / "model")
    model, tables = MaskablePPO.load(tmp_path / "model", env), Tables(64, seed=0)
    step = tables.reset()
    seen = env.normalize_obs(step.observation) if normalized else step.observation
    seen = seen if flat else {"observation": seen, "action_mask": step.action_mask}
    expected, _ = trained.predict(seen, action_masks=step.action_mask, deterministic=True)
    assert np.array_equal(as_policy(model).act(tables.views()), expected)


@pytest.mark.parametrize("network", ["MlpPolicy", CardPolicy])
def test_a_model_learns_from_planes_and_plays(network):
    env, tables = HeartsVecEnv(2, encoder="planes"), Tables(64, seed=0, encoder="planes")
    keywords = {"encoder": "planes"} if network is CardPolicy else {}
    model = MaskablePPO(network, env, policy_kwargs=keywords, **SMALL).learn(1)
    step = tables.reset()
    assert env.reset().dtype == np.uint8
    expected, _ = model.predict(step.observation, action_masks=step.action_mask, deterministic=True)
    assert np.array_equal(as_policy(model, "planes").act(tables.views()), expected)


def test_sb3s_evaluation_sees_whole_episodes():
    env = HeartsVecEnv(4, **KEYWORDS)
    model = MaskablePPO(CardPolicy, env, **SMALL)
    returns, lengths = evaluate_policy(model, env, 12, return_episode_rewards=True)
    assert set(lengths) <= {13, 16}
    assert set(np.round(np.multiply(returns, -26), 3)) <= set(range(27))


@pytest.mark.parametrize("method", [DQN, QRDQN])
def test_a_q_learner_becomes_a_policy(method):
    model, tables = method("MlpPolicy", HeartsVecEnv(1), buffer_size=9, seed=0), Tables(64, seed=0)
    step = tables.reset()
    seen = torch.as_tensor(step.observation)
    values = model.q_net(seen) if method is DQN else model.quantile_net(seen).mean(dim=1)
    expected = np.where(step.action_mask, values.detach(), -np.inf).argmax(axis=1)
    assert np.array_equal(as_policy(model).act(tables.views()), expected)


def test_a_model_loaded_without_its_normalizer_warns_until_it_is_given(tmp_path):
    trained = MaskablePPO("MlpPolicy", VecNormalize(HeartsVecEnv(2)), **SMALL).learn(1)
    trained.save(tmp_path / "model")
    trained.env.save(tmp_path / "normalizer")
    model, tables = MaskablePPO.load(tmp_path / "model"), Tables(64, seed=0)
    tables.reset()
    expected = as_policy(trained).act(tables.views())
    with pytest.warns(UserWarning, match="normalizer="):
        assert not np.array_equal(as_policy(model).act(tables.views()), expected)
    normalizer = VecNormalize.load(tmp_path / "normalizer", HeartsVecEnv(1))
    with warnings.catch_warnings(action="error"):
        assert np.array_equal(as_policy(model, normalizer=normalizer).act(tables.views()), expected)


@pytest.mark.parametrize("loaded_with", [lambda: None, lambda: HeartsVecEnv(2)])
def test_a_model_that_saw_raw_observations_does_not_warn(loaded_with, tmp_path):
    env = VecNormalize(HeartsVecEnv(2), norm_obs=False)
    MaskablePPO("MlpPolicy", env, **SMALL).learn(1).save(tmp_path / "model")
    model = MaskablePPO.load(tmp_path / "model", loaded_with())
    with warnings.catch_warnings(action="error"):
        assert as_policy(model).name == "MaskablePPO"


def test_a_model_draws_at_a_temperature():
    model = MaskablePPO(CardPolicy, HeartsVecEnv(2), **SMALL).learn(1)
    network = model.policy.action_net
    check_temperature(functools.partial(as_policy, model), lambda x: network(torch.tensor(x)))


def test_a_copy_made_during_training_is_a_snapshot():
    model = MaskablePPO(CardPolicy, HeartsVecEnv(2), **SMALL)
    policy, views = as_policy(model), [Game(seed=0, direction="left").view()]
    model.learn(1)
    snapshot, then = copy.deepcopy(policy), policy.probabilities(views)
    model.learn(1)
    assert np.array_equal(snapshot.probabilities(views), then)
    assert not np.array_equal(policy.probabilities(views), then)


def test_what_cannot_play_is_refused_with_the_reason():
    with pytest.raises(TypeError, match="hidden state"):
        as_policy(RecurrentPPO("MlpLstmPolicy", HeartsVecEnv(1)))
    with pytest.raises(TypeError, match=r"use hearts_env\.integrations\.as_policy"):
        as_policy(torch.nn.Linear(512, 52))
    with pytest.raises(TypeError, match=r"VecNormalize\.load"):
        as_policy(MaskablePPO("MlpPolicy", HeartsVecEnv(1)), normalizer="normalizer.pkl")


def lowest_cards(env):
    return np.argmax(env.env_method("action_masks"), axis=1)


def test_a_step_that_raises_loses_nothing():
    def play(arm, **keywords):
        env = HeartsVecEnv(3, **keywords)
        env.seed(0)
        env.reset()
        arm()
        steps = [retried(env.step, lowest_cards(env)) for _ in range(50)]
        return [
            (*rest, [each.get("episode", {}).get("r") for each in infos]) for *rest, infos in steps
        ]

    check_retries(play)


def test_a_pool_is_followed():
    def make(**keywords):
        env = HeartsVecEnv(4, **keywords)
        env.reset()
        return env

    check_pool(make, lambda env: [env.step(lowest_cards(env)) for _ in range(16)])


def test_no_keyword_is_set_in_vain():
    env = HeartsVecEnv(2)
    with pytest.raises(AttributeError, match="Pool"):
        VecNormalize(env).set_attr("opponents", "advanced")
    with pytest.raises(AttributeError, match="Pool"):
        make_vec_env(ID, 1).env_method("set_wrapper_attr", "opponents", "advanced")
    env.render_mode = "ansi"
    env.reset()
    assert all(isinstance(text, str) for text in env.env_method("render"))


def test_plain_ppo_is_warned_once_and_told_about_masks():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        PPO("MlpPolicy", HeartsVecEnv(4), **SMALL).learn(1)
    assert ["MaskablePPO" in str(warning.message) for warning in caught] == [True]


def test_a_model_that_does_not_fit_says_both_shapes():
    with pytest.raises(ValueError, match=r"shape \(76,\), but the encoder gives \(512,\)"):
        as_policy(MaskablePPO("MlpPolicy", HeartsVecEnv(1, encoder="tokens")))
    with pytest.raises(ValueError, match=r"shape \(512,\), not \(76,\)"):
        MaskablePPO(CardPolicy, HeartsVecEnv(1, encoder="tokens"))


@pytest.mark.parametrize("source", list(programs("sb3")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)


def test_tables_on_a_device_are_refused():
    with pytest.raises(ValueError, match="takes NumPy arrays"):
        HeartsVecEnv(2, device="cpu")


def test_the_docstrings_examples_run(tmp_path):
    run_examples_of("sb3", tmp_path)
