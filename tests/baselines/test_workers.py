"""`--workers`. The test's own process is the first worker."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
import torch

from hearts_baselines.run import evaluator
from hearts_baselines.run.logfile import read_log
from tests.baselines.trainers import TINY_FLAGS, before_update, hearts, train

START = ["train", "--workers", 2, "--steps", 1536, "--deals", 0, *TINY_FLAGS, "--out"]
RESUME = ["train", "--resume", "--deals", 0, "--out"]


def listening_addresses(process):
    """As Linux writes them, where 0100007F is 127.0.0.1."""
    links = {os.path.realpath(file) for file in Path(f"/proc/{process}/fd").iterdir()}
    tables = Path("/proc/net").glob("tcp*")
    for row in (line.split() for table in tables for line in table.read_text().splitlines()):
        if row[3] == "0A" and any(link.endswith(f"socket:[{row[9]}]") for link in links):
            yield row[1].partition(":")[0]


@pytest.mark.slow
def test_a_run_that_is_interrupted_and_then_loses_a_worker_resumes_exactly(tmp_path, monkeypatch):
    unbroken, broken, environment = tmp_path / "unbroken", tmp_path / "broken", dict(os.environ)
    assert hearts(*START, unbroken).exit_code == 0

    before_update(monkeypatch, 2, lambda _: signal.raise_signal(signal.SIGINT))
    interrupted = hearts(*START, broken)
    assert (interrupted.exit_code, interrupted.stderr.splitlines()[-1]) == (130, "Interrupted.")
    assert [row["steps"] for row in read_log(broken / "log.csv")] == [256, 512]

    before_update(monkeypatch, 2, lambda _: multiprocessing.active_children()[0].kill())
    lost = hearts(*RESUME, broken)
    assert lost.exit_code == 1
    assert lost.stderr.startswith("Error: Worker 2 of 2 died (Killed")
    assert lost.stderr.endswith("with --resume.\n")

    assert hearts(*RESUME, broken).exit_code == 0
    assert len({(run / "policy.safetensors").read_bytes() for run in (unbroken, broken)}) == 1
    assert (multiprocessing.active_children(), os.environ) == ([], environment)


@pytest.mark.skipif(not Path("/proc/net/tcp").exists(), reason="reads Linux's list of sockets")
@pytest.mark.slow
def test_workers_listen_on_loopback_and_pass_on_their_errors(tiny, tmp_path, monkeypatch):
    class Faulty(torch.nn.Linear):
        def forward(self, observation, action_mask):
            if os.environ["RANK"] == "1" and (tmp_path / "fail").exists():
                raise KeyError("only here")
            return super().forward(observation)

    def look_then_fail(_):
        processes = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
        addresses.extend(address for each in processes for address in listening_addresses(each))
        assert "GLOO_SOCKET_IFNAME" not in os.environ  # each system has its own name for it
        (tmp_path / "fail").touch()

    addresses = []
    before_update(monkeypatch, 2, look_then_fail)
    with pytest.raises(ChildProcessError, match=r"Worker 2 of 2 died \(KeyError: 'only here'\)"):
        train(tiny(workers=2, steps=2048, network=Faulty(512, 52)), tmp_path / "run")
    assert set(addresses) == {"0100007F"}


@pytest.mark.slow
def test_workers_share_out_the_deals_of_an_evaluation(tiny, tmp_path, monkeypatch):
    measure, firsts = evaluator.against_ladder, []
    monkeypatch.setattr(
        evaluator, "against_ladder", lambda *given: firsts.append(measure(*given)) or firsts[-1]
    )
    train(tiny(workers=2, evaluations=1, curve_deals=200), tmp_path)
    first, row = firsts[-1]["beginner-v0"], read_log(tmp_path / "log.csv")[-1]
    assert first.deals == 100
    assert 0 < abs(row["edge_beginner-v0"] - first.edge) < 2 * row["margin_beginner-v0"]
    assert row["margin_beginner-v0"] == pytest.approx((first.ci95[1] - first.edge) / 2**0.5, 0.2)


def test_the_gpus_are_counted_before_any_worker_starts(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.multiprocessing, "spawn", lambda *_, **__: pytest.fail("Started."))
    with pytest.raises(ValueError, match=r"finds 1 CUDA devices here\. Each of the 2 workers"):
        train(tiny(workers=2, device="cuda"), tmp_path)


@pytest.mark.slow
def test_workers_replay_their_rounds_side_by_side(tiny, tmp_path):
    def opponent(view):
        """While the run resumes, each worker's first card waits for the other's."""
        if (tmp_path / "resuming").exists():
            (tmp_path / f"replaying-{os.environ['RANK']}").touch()
            deadline = time.monotonic() + 120
            while len(list(tmp_path.glob("replaying-*"))) < 2:
                assert time.monotonic() < deadline
                time.sleep(0.01)
        return view.legal[0]

    settings = tiny(workers=2, against=opponent)
    train(settings, tmp_path / "run")
    (tmp_path / "resuming").touch()
    train(settings, tmp_path / "run", resume=True)
    assert len(list(tmp_path.glob("replaying-*"))) == 2


@pytest.mark.slow
def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from hearts_baselines import ppo\nppo.train(ppo.PPOConfig(steps=1, workers=2), 'run')"
    )
    run = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, timeout=300)
    assert b'if __name__ == "__main__"' in run.stderr.splitlines()[-1]
    assert not (tmp_path / "run").exists()


def test_settings_that_cannot_reach_the_workers_are_refused(tiny, tmp_path, monkeypatch):
    network = torch.nn.Linear(512, 52)
    network.lock = threading.Lock()
    with pytest.raises(TypeError, match="cannot be copied to other workers"):
        train(tiny(workers=2, network=network), tmp_path / "run")
    monkeypatch.setenv("WORLD_SIZE", "3")
    with pytest.raises(ValueError, match="torchrun has started 3 workers, not 2"):
        train(tiny(workers=2), tmp_path / "run")
    assert not (tmp_path / "run").exists()
