"""The examples of `on_update`, shortened to a few small updates."""

import re
import runpy

import pytest

from hearts_baselines.run.logfile import read_log
from tests.programs import ROOT

SMALL = "PPOConfig(steps=512, tables=16, horizon=8, width=16, evaluations=4, curve_deals=8"

pytestmark = pytest.mark.slow


@pytest.fixture
def run_example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("hearts_baselines.run.run.draw_run", lambda *_: None)

    def run(name):
        source = (ROOT / "examples" / name).read_text("utf-8")
        rate = ", learning_rate=rate" * ("learning_rate=rate" in source)
        source = re.sub(r"PPOConfig\([^)]*", SMALL + rate, source)
        source = source.replace("deals=1000", "deals=8").replace("n_trials=5", "n_trials=8")
        (tmp_path / name).write_text(source, "utf-8")
        return runpy.run_path(name)

    return run


def test_weights_and_biases_is_given_every_row(run_example, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_ERROR_REPORTING", "false")
    import wandb

    log, held = wandb.Run.log, []

    def log_and_read_back(tracked, *arguments, **keywords):
        log(tracked, *arguments, **keywords)
        held.append(tracked.summary["entropy"])

    monkeypatch.setattr(wandb.Run, "log", log_and_read_back)
    run_example("train_with_wandb.py")
    rows = read_log(tmp_path / "runs/wandb/log.csv")
    assert len(rows) == 4
    assert held == pytest.approx([row["entropy"] for row in rows], rel=1e-5)


def test_optuna_prunes_a_run_and_leaves_it_saved(run_example, tmp_path):
    trials = run_example("train_with_optuna.py")["study"].trials
    assert {trial.state.name for trial in trials} == {"COMPLETE", "PRUNED"}
    for trial in trials:
        rows = read_log(tmp_path / f"runs/sweep/{trial.number}/log.csv")
        edges = {row["steps"]: row["edge_intermediate-v0"] for row in rows}
        assert trial.intermediate_values == pytest.approx(edges, rel=1e-5)
    assert min(len(trial.intermediate_values) for trial in trials) < 4
