"""Training on the `planes` encoder, whose observations are bytes."""

import numpy as np
import pytest
import torch
from torch import nn

from hearts_baselines.policy import load_checkpoint
from hearts_env import Tables, make_policy
from hearts_env.integrations.networks import scaler
from tests.baselines.trainers import before_update, train


class Own(nn.Sequential):
    def __init__(self, space):
        super().__init__(scaler(space), nn.Linear(space.shape[0], 52))

    def forward(self, observation, action_mask):
        assert observation.dtype == torch.uint8
        return super().forward(observation)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("method", "network"), [pytest.param("ppo", Own, marks=pytest.mark.slow), ("dqn", "mlp")]
)
def test_planes_stay_bytes_from_the_rollout_to_onnx(method, network, tiny, tmp_path, monkeypatch):
    stored = []
    before_update(monkeypatch, 2, lambda run: stored.append(run.rollout.next_observation.dtype))
    checkpoint = train(tiny(network=network, encoder="planes"), tmp_path, method)
    assert stored == [torch.uint8]
    policy, tables = load_checkpoint(checkpoint, network=network), Tables(64, seed=0)
    policy.export(tmp_path / "policy.onnx")
    tables.reset()
    exported = make_policy(tmp_path / "policy.onnx")
    assert np.array_equal(exported.act(tables.views()), policy.act(tables.views()))
