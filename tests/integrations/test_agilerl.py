import gymnasium
import numpy as np
import pytest
import torch
from agilerl.algorithms import PPO
from agilerl.rollouts import collect_rollouts

from tests.programs import programs, run_briefly

STEPS = 40


def collected(use_gae, **keywords):
    """One table's rollout, as AgileRL's buffer holds it."""
    envs = gymnasium.make_vec(
        "hearts_env:Hearts-v0", 1, flat=True, autoreset_mode="SameStep", **keywords
    )
    envs.reset(seed=0)
    torch.manual_seed(0)
    spaces, settings = (
        (envs.single_observation_space, envs.single_action_space),
        {"use_gae": use_gae},
    )
    agent = PPO(*spaces, learn_step=STEPS, gamma=1, gae_lambda=1, rollout_buffer_config=settings)
    collect_rollouts(agent, envs)
    return {key: column[:, 0].numpy() for key, column in agent.rollout_buffer.buffer.items()}


def test_every_card_is_legal_and_is_credited_with_its_hands_reward():
    rows = collected(use_gae=False, reward="points", on_illegal="raise")
    ends = np.flatnonzero(rows["dones"]) + 1
    assert len(ends) >= 2
    for start, end in zip([0, *ends], ends, strict=False):
        assert end - start in (13, 16)
        np.testing.assert_allclose(rows["returns"][start:end], rows["rewards"][end - 1], atol=1e-5)
    assert rows["action_masks"][np.arange(STEPS), rows["actions"].astype(int).ravel()].all()


def test_gae_still_loses_the_reward_as_the_docs_warn():
    rows = collected(use_gae=True)
    end = np.flatnonzero(rows["dones"])[0]
    assert rows["rewards"][: end + 1].any()
    np.testing.assert_allclose(rows["returns"][:end], 0, atol=1e-5)


@pytest.mark.parametrize("source", list(programs("agilerl")))
def test_program_runs(source, tmp_path, monkeypatch):
    run_briefly(source, tmp_path, monkeypatch)
