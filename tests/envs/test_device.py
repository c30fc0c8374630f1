"""Tables on the CPU as a device, and all of the GPU's path that can be run without one."""

import json
import subprocess
import sys

import numpy as np
import pytest
import torch
from click.testing import CliRunner

from hearts_env import Pool, Tables, make_policy
from hearts_env.bench import rows as bench_rows
from hearts_env.cli.bench import bench_command
from hearts_env.compiler import cache
from hearts_env.compiler.memory import clone
from hearts_env.compiler.ptx import DeviceArray
from hearts_env.envs.device import UnsupportedOnDevice, backends
from hearts_env.envs.device.networks import card_module
from hearts_env.envs.device.self_check import SelfCheckFailed
from tests.envs.on_device import TestOnDevice, both, play_both  # noqa: F401


@pytest.fixture
def device():
    return "cpu"


class StandIn(backends.Gpu):
    """A GPU's arrays, in the CPU's memory and stepped by its kernels."""

    def __init__(self):
        super().__init__(torch.device("cpu"))
        self.launches, self.reads, self.capturing, self.spoils = [], 0, False, None

    def launch(self, kernel, shared, rows, links=()):
        self.launches.append((kernel, shared, rows))
        read = super().read
        arguments = [read(a) if isinstance(a, DeviceArray) else a for a in (*shared, *rows)]
        kernel(*arguments)
        if kernel.__name__ == self.spoils:
            arguments[-1].view(np.uint8).ravel()[-1] ^= 1

    def read(self, array):
        self.reads += 1
        return clone(super().read(array))  # `copy` would leave the padding of records unset

    def is_capturing(self):
        return self.capturing

    def describe(self):
        return "The stand-in"


@pytest.fixture
def gpu(monkeypatch, tmp_path):
    stand_in = StandIn()
    monkeypatch.setattr(backends, "backend_for", lambda device, threads: stand_in)
    monkeypatch.setattr(cache, "CACHE_FOLDER", tmp_path)
    return stand_in


def test_a_gpus_arrays_play_the_same(gpu):
    opponents = Pool({"beginner": 1, "expert-v0": 1})
    play_both(*both("cuda", 4, encoder="planes", opponents={1: opponents}), 50)


@pytest.mark.parametrize("kernel", ["admit_cards", "step_tables", "encode_views"])
def test_the_self_check_refuses_a_gpu_until_it_agrees_with_the_cpu(gpu, kernel):
    gpu.spoils = kernel
    for _ in range(2):
        with pytest.raises(SelfCheckFailed, match=f"stand-in does not play as .* kernel {kernel}"):
            Tables(2, device="cuda", encoder="planes")


def test_the_self_check_is_run_once_for_each_set_of_kernels(gpu):
    def is_checked(**keywords):
        gpu.launches.clear()
        Tables(2, device="cuda", **keywords)
        return bool(gpu.launches)

    assert is_checked(encoder="planes")
    assert not is_checked(encoder="planes", rules="omnibus")
    assert is_checked(encoder="planes", opponents="random")
    assert is_checked(encoder="tokens")
    assert is_checked(encoder="planes", start="two-tricks")


def test_a_graph_follows_weights_and_stops_when_members_change(gpu):
    pool = Pool({"random": 1, "beginner": 1e-9})
    tables = Tables(8, seed=0, device="cuda", encoder="planes", opponents=pool)
    step = tables.reset()
    cards = step.action_mask.argmax(1)
    gpu.launches, gpu.reads, gpu.capturing = [], 0, True
    tables.step(cards, out=step, check=False)
    graph, gpu.launches, gpu.capturing = gpu.launches, [], False
    assert gpu.reads == 0

    def replay(steps):
        for _ in range(steps):
            cards.copy_(step.action_mask.argmax(1))
            for launch in graph:
                gpu.launch(*launch)
        tables.check()

    pool.weights["beginner"] = 1e9
    tables.check()
    replay(40)
    assert (pool.results["random"].episodes, pool.results["beginner"].episodes) == (24, 24)
    pool.add(make_policy("random", seed=1), name="another")
    tables.check()
    before = tables.state()
    with pytest.raises(RuntimeError, match="Capture it again"):
        replay(1)
    assert torch.equal(tables.state(), before)


@pytest.mark.parametrize("name", ["expert-v0", "expert-v1"])
def test_the_module_for_a_gpu_scores_as_the_compiled_network_does(name):
    policy, tables = make_policy(name), Tables(64, seed=0, encoder="planes")
    tables.reset()
    views = tables.views()
    choices = (views.action_mask == 1) & (views.action_mask.sum(1, keepdims=True) > 1)
    module = card_module(policy.encoder.name, policy.layers)
    scores = module(torch.from_numpy(policy.encoder(views))).detach().numpy()
    np.testing.assert_allclose(scores[choices], policy.scores(views)[choices], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("gpu", ValueError, "device must be None, 'cpu', 'cuda'"),
        (0, ValueError, "device must be"),
        ("cuda:99", ValueError, "There is no device 'cuda:99'"),
        ("meta", UnsupportedOnDevice, "not on 'meta'"),
    ],
)
def test_a_bad_device_is_named(name, error, message):
    with pytest.raises(error, match=message):
        Tables(2, device=name)


def test_numpys_tables_need_no_pytorch():
    program = "import sys, hearts_env; hearts_env.Tables(1); assert 'torch' not in sys.modules"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_each_kind_of_row_in_the_benchmark_runs(monkeypatch):
    monkeypatch.setattr(bench_rows, "DEVICE_SIZES", (8, 16))
    names = ("planes-v0-8", "planes-v0-core", "advanced")
    line = ["--device", "cpu", "--rounds", "1", "--seconds", "0", "--json"]
    result = CliRunner().invoke(bench_command, [*line, *(f"--only={name}" for name in names)])
    report = json.loads(result.stdout)
    assert report["device"] == "cpu"
    assert [row["ratio"]["median"] > 0 for row in report["rows"]] == [True] * len(names)
