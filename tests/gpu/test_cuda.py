"""`make test-gpu`. These fail, and are not skipped, where there is no GPU."""

import os
import subprocess
import sys

import pytest
import torch
from safetensors.torch import load_file

from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run import compiling
from hearts_baselines.run.logfile import read_log
from hearts_baselines.run.run import Run
from hearts_env import evaluate
from tests.baselines.networks import Awkward, Guessing
from tests.baselines.trainers import before_update, train

DEVICE = "cuda"
SMALL = {"device": DEVICE, "width": 32, "depth": 1, "tables": 128, "horizon": 16}
SMALL |= {"minibatch": 512, "learning_rate": 8e-3, "evaluations": 0}
UPDATE = 128 * 16


@pytest.fixture(scope="module", autouse=True)
def needs_a_gpu():
    if not torch.cuda.is_available():
        reason = f"These tests need a CUDA GPU, and PyTorch {torch.__version__} finds none."
        pytest.fail(reason, pytrace=False)


@pytest.fixture
def uncompiled(monkeypatch):
    """Compiling takes most of a minute, so the tests that are not about it go without."""
    monkeypatch.setattr(compiling, "BACKENDS", {})


def assert_beats_random(checkpoint):
    assert evaluate(checkpoint, "random", deals=200, seats=2).ci95[0] > 4


def test_ppo_learns_in_cuda_graphs_and_an_update_never_waits(tmp_path, monkeypatch, capsys):
    def finish_update(run, finish=Run.finish_update):
        torch.cuda.set_sync_debug_mode("default")
        finish(run)

    runs, skips = [], torch._dynamo.utils.counters["inductor"]["cudagraph_skips"]
    monkeypatch.setattr(Run, "finish_update", finish_update)
    before_update(monkeypatch, 1, runs.append)
    before_update(monkeypatch, 5, lambda _: torch.cuda.set_sync_debug_mode("error"))
    settings = SMALL | {"steps": 300_000, "against": "random", "evaluations": 2, "curve_deals": 20}
    try:
        assert_beats_random(train(settings, tmp_path))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert "cannot compile" not in capsys.readouterr().err
    assert torch._dynamo.utils.counters["inductor"]["cudagraph_skips"] == skips
    assert {parameter.device.type for parameter in runs[0].model.parameters()} == {DEVICE}
    assert runs[0].model.bf16 == torch.cuda.is_bf16_supported(including_emulation=False)
    assert "edge_beginner-v0" in read_log(tmp_path / "log.csv")[-1]


@pytest.mark.usefixtures("uncompiled")
def test_dqn_learns_in_fp32_with_soap(tmp_path):
    settings = {"steps": 160_000, "against": "random", "precision": "fp32", "optimizer": "soap"}
    assert_beats_random(train(SMALL | settings, tmp_path, "dqn"))


def test_mmd_learns_with_memory_and_a_moving_magnet(tmp_path, capsys):
    settings = {"steps": 300_000, "against": "random", "network": "gru", "magnet": "moving"}
    train(SMALL | settings, tmp_path, "mmd")
    assert "cannot compile" not in capsys.readouterr().err
    resumed = train(
        SMALL | settings | {"steps": 310_000, "device": "cpu"}, tmp_path, "mmd", resume=True
    )
    assert evaluate(resumed, "random", deals=200, seats=2).ci95[0] > 0


def test_a_users_network_trains_where_it_would_be_compiled(tmp_path):
    settings = {"network": Guessing, "encoder": "cards", "steps": 8 * UPDATE, "optimizer": "soap"}
    train(SMALL | settings, tmp_path)
    errors = [row["left"] for row in read_log(tmp_path / "log.csv")]
    assert errors[-1] < errors[0]


@pytest.mark.usefixtures("uncompiled")
@pytest.mark.parametrize(
    ("network", "devices"),
    [("cards", ("cpu", DEVICE, DEVICE)), (Awkward, (DEVICE, DEVICE, "cpu"))],
)
def test_a_league_moves_between_devices(network, devices, tmp_path):
    """A GPU adds in no fixed order, so runs there are not compared byte for byte."""
    settings = SMALL | {"network": network, "encoder": "cards", "keep": 0.5}
    settings |= {"against": "pool:past=1,random=1", "round_updates": 4}
    for updates, device in zip((3, 6, 7), devices, strict=True):
        leg = settings | {"steps": updates * UPDATE, "device": device}
        checkpoint = train(leg, tmp_path, resume=updates > 3)
    assert len(read_log(tmp_path / "log.csv")) == 7
    state = load_file(tmp_path / "state.safetensors")
    assert state["optimizer.critic.seat.weight.count"] == 7 * 2
    assert ("optimizer.critic.seat.weight.rows" in state) == (devices[0] == "cpu")  # SOAP's
    policy = load_checkpoint(checkpoint, network=network)
    assert {parameter.device.type for parameter in policy.actor.parameters()} == {"cpu"}


def test_a_later_opponent_that_needs_python_is_refused_at_once(tmp_path):
    with pytest.raises(ValueError, match="chooses its cards in Python"):
        train(SMALL | {"minutes": 10, "then": [lambda view: view.legal[0]]}, tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.usefixtures("uncompiled")
def test_a_checkpoint_plays_where_no_gpu_can_be_seen(tmp_path):
    checkpoint = train(SMALL | {"steps": UPDATE}, tmp_path)
    command = [sys.executable, "-m", "hearts_env", "eval", checkpoint, "--deals", "4"]
    subprocess.run(command, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""}, check=True, timeout=600)
