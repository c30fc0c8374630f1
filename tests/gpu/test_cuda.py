"""`make test-gpu`. These fail, and are not skipped, where there is no GPU."""

import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run.logfile import read_log
from hearts_env import evaluate
from tests.baselines.networks import Awkward
from tests.baselines.trainers import TRAINERS, before_update, train

DEVICE = "cuda"
SMALL = {"device": DEVICE, "width": 32, "tables": 128, "horizon": 16, "minibatch": 512}
UPDATE = 128 * 16


@pytest.fixture(scope="module", autouse=True)
def needs_a_gpu():
    if not torch.cuda.is_available():
        reason = f"These tests need a CUDA GPU, and PyTorch {torch.__version__} finds none."
        pytest.fail(reason, pytrace=False)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("method", TRAINERS)
def test_each_trainer_learns_on_the_device(method, precision, tmp_path, monkeypatch):
    runs = []
    before_update(monkeypatch, 1, runs.append)
    settings = {"steps": 80_000, "against": "random", "precision": precision, "evaluations": 0}
    checkpoint = train(SMALL | settings, tmp_path, method)
    assert {parameter.device.type for parameter in runs[0].model.parameters()} == {DEVICE}
    assert runs[0].model.bf16 == (precision == "bf16")
    assert evaluate(checkpoint, "random", deals=200, seats=2).ci95[0] > 4


@pytest.mark.parametrize("network", ["cards", "mlp", "sequence", Awkward])
def test_a_league_resumes_on_the_device_and_then_on_a_cpu(network, tmp_path):
    """A GPU adds in no fixed order, so runs there are not compared byte for byte."""
    settings = SMALL | {"network": network, "against": "league", "round_updates": 4, "keep": 0.5}
    settings |= {"evaluations": 1, "curve_deals": 2}
    for updates, device in [(3, DEVICE), (6, DEVICE), (7, "cpu")]:
        leg = settings | {"steps": updates * UPDATE, "device": device}
        checkpoint = train(leg, tmp_path, resume=updates > 3)
    assert len(read_log(tmp_path / "log.csv")) == 7
    state = load_file(tmp_path / "state.safetensors")
    assert state["optimizer.critic.seat.weight.count"] == 7 * 2
    policy = load_checkpoint(checkpoint, network=network)
    assert {parameter.device.type for parameter in policy.actor.parameters()} == {"cpu"}


@pytest.mark.parametrize("network", ["cards", "mlp"])
def test_a_checkpoint_plays_where_no_gpu_can_be_seen(network, tmp_path):
    checkpoint = train(SMALL | {"network": network, "steps": UPDATE, "evaluations": 0}, tmp_path)
    command = [sys.executable, "-m", "hearts_env", "eval", checkpoint, "--deals", "4"]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True, timeout=600)
