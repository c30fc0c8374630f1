"""What the trainers' tests share."""

import signal

import pytest
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from hearts_baselines import dqn, mmd, ppo
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log
from hearts_baselines.run.run import Run
from hearts_baselines.run.state import read_spent
from hearts_env.cli import main

TRAINERS = {
    "ppo": (ppo.PPOConfig, ppo.train),
    "dqn": (dqn.DQNConfig, dqn.train),
    "mmd": (mmd.MMDConfig, mmd.train),
}
TINY_FLAGS = [f"--set={s}" for s in ("width=16", "tables=16", "horizon=8", "evaluations=0")]


def train(settings, out, method="ppo", **keywords):
    config, trainer = TRAINERS[method]
    return trainer(config(**settings), out, **keywords)


def hearts(*arguments):
    return CliRunner().invoke(main, [str(argument) for argument in arguments])


def before_update(monkeypatch, number, action):
    """Call `action(run)` once, as the update of that number starts."""
    seed_update, calls = Run.seed_update, iter(range(1, 1000))

    def patched(run):
        if next(calls) == number:
            action(run)
        return seed_update(run)

    monkeypatch.setattr(Run, "seed_update", patched)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_resumes_exactly(settings, folder, monkeypatch, method="ppo", stop=5):
    """Eight updates of 128 steps, straight through and with Ctrl-C during update `stop`."""
    settings = settings | {"steps": 8 * 128}
    unbroken, broken = Folder(folder / "unbroken"), Folder(folder / "broken")
    train(settings, unbroken.path, method)
    before_update(monkeypatch, stop, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(settings, broken.path, method)
    assert read_spent(broken.state).steps == stop * 128

    train(settings, broken.path, method, resume=True)
    assert broken.policy.read_bytes() == unbroken.policy.read_bytes()
    states = [load_file(run.state) for run in (broken, unbroken)]
    for state in states:
        del state["log"]  # which holds timings
    torch.testing.assert_close(*states, rtol=0, atol=0)
    errors = [[row["value_error"] for row in read_log(run.log)] for run in (broken, unbroken)]
    assert errors[0] == errors[1]
