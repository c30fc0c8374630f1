"""A method of the user's own: what it keeps, its settings, and callbacks."""

import importlib
import json
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from hearts_baselines import Config, mmd, open_run
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log
from hearts_baselines.run.state import read_spent
from tests.baselines.networks import Awkward, Plain
from tests.baselines.trainers import (
    TINY_FLAGS,
    TRAINERS,
    assert_resumes_exactly,
    contents,
    hearts,
    train,
)


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """Imports a copy of mmd.py that has a setting of its own, with any edit."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    source = Path(mmd.__file__).read_text("utf-8")
    source = source.replace("    clip: float", "    sizes: tuple = (1, 2)\n    clip: float")

    def load(old="", new=""):
        (tmp_path / "mine.py").write_text(source.replace(old, new), "utf-8")
        importlib.invalidate_caches()
        sys.modules.pop("mine", None)
        return importlib.import_module("mine")

    return load


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_a_copy_of_mmd_stops_and_resumes_from_the_command_line(workers, mine, tiny, tmp_path):
    module, run = mine(), Folder(tmp_path / "broken")
    settings = tiny(steps=768, magnet="moving", magnet_rate=0.5, network="gru", workers=workers)
    config = module.MMDConfig(**settings)
    unbroken = module.train(config, tmp_path / "unbroken")
    module.train(config, run.path, on_update=lambda row: row["steps"] < 256)
    assert read_spent(run.state).steps == 256

    resume, before = ("train", "--resume", "--deals=0", "--out", run.path), contents(run.path)
    assert "give --method again (mine:train)" in hearts(*resume).stderr
    assert contents(run.path) == before
    resumed = hearts(*resume, "--method=mine:train")
    assert resumed.exit_code == 0, resumed.output
    assert run.policy.read_bytes() == unbroken.read_bytes()


def test_a_methods_settings_are_recorded_and_its_code_may_not_change(mine, tmp_path):
    module = mine()
    flags = "train", "--method=mine:train", "--deals=0", "--out", tmp_path / "run"
    assert hearts(*flags, *TINY_FLAGS, "--steps=1", "--set=sizes=[3]").exit_code == 0
    saved = json.loads((tmp_path / "run/config.json").read_text())
    assert (saved["method"], saved["sizes"]) == ("mine:train", [3])
    assert module.MMDConfig.load(tmp_path / "run/config.json").sizes == (3,)
    mine("- gain", "+ gain")
    assert "the code of the method (_loss)" in hearts(*flags, "--resume").stderr


@pytest.mark.parametrize(
    ("method", "message"),
    [("mmdd", "Did you mean 'mmd'"), ("json:loads", "annotated"), ("nowhere:train", "Cannot load")],
)
def test_a_method_that_cannot_be_run_is_named(method, message, tmp_path):
    assert message in hearts("train", "--steps=1", "--method", method, "--out", tmp_path).stderr


@pytest.mark.slow
def test_a_moving_magnet_follows_the_actor_and_holds_it_back(tiny, tmp_path, monkeypatch):
    settings = tiny(magnet="moving", network=Awkward)
    assert_resumes_exactly(settings, tmp_path, monkeypatch, "mmd")
    distances = {}
    for rate, pull in [(0, 0), (0, 30), (1, 0)]:
        pulls = {"pull_start": pull, "pull_end": pull, "magnet_rate": rate, "network": Plain}
        train(tiny(magnet="moving", steps=2048, **pulls), tmp_path / "run", "mmd", overwrite=True)
        distances[rate, pull] = read_log(tmp_path / "run/log.csv")[-1]["magnet_kl"]
    assert distances[0, 0] > 10 * max(distances[0, 30], distances[1, 0])


def keeping(things, tiny, out, **keywords):
    """A method that only counts its updates in what it keeps."""
    with open_run(keeping, Config(**tiny), out, **keywords) as run:
        kept = {name: run.keep(name, thing) for name, thing in things.items()}
        while run.progress < 1:
            run.seed_update()
            if "tally" in kept:
                kept["tally"]["updates"] = kept["tally"]["updates"] + 1
            run.finish_update()


def tally():
    return {"updates": torch.tensor(0), "more": {"layer": torch.nn.Linear(2, 2)}}


def test_a_dict_of_tensors_and_modules_is_filled_on_resuming(tiny, tmp_path):
    first, second = tally(), tally()
    keeping({"tally": first}, tiny(), tmp_path)
    keeping({"tally": second}, tiny(steps=384), tmp_path, resume=True)
    assert second["updates"] == 3
    assert torch.equal(first["more"]["layer"].weight, second["more"]["layer"].weight)


@pytest.mark.parametrize(
    ("things", "message"),
    [
        ({"tally": tally(), "new": torch.zeros(1)}, "lacks the tensor kept.new"),
        ({"tally": tally() | {"updates": torch.zeros(2)}}, "has shape"),
        ({}, "which this method does not keep"),
        ({"count": 3}, "Cannot keep 'count', which is of type int"),
        ({"odd": {"a": [torch.zeros(1)]}}, "Cannot keep 'odd.a'"),
        ({"odd": torch.eye(2).to_sparse()}, "safetensors cannot hold it"),
        ({"odd": torch.tensor(torch.nan)}, "holds NaN"),
    ],
)
def test_what_cannot_be_kept_or_resumed_changes_no_file(things, message, tiny, tmp_path):
    keeping({"tally": tally()}, tiny(steps=128), tmp_path / "run")
    before = contents(tmp_path)
    with pytest.raises((TypeError, ValueError), match=message):
        keeping(things, tiny(), tmp_path / "run", resume=True)
    if "tally" not in things and things:
        with pytest.raises((TypeError, ValueError), match=message):
            keeping(things, tiny(), tmp_path / "new")
    assert (contents(tmp_path), (tmp_path / "new").exists()) == (before, False)


def test_keeping_after_the_first_update_is_refused(tiny, tmp_path):
    with open_run(keeping, Config(**tiny()), tmp_path) as run:
        run.seed_update()
        with pytest.raises(ValueError, match="before the first update"):
            run.keep("late", torch.zeros(1))


@pytest.mark.parametrize("method", TRAINERS)
def test_a_callback_sees_each_row_and_only_false_stops_the_run(method, tiny, tmp_path):
    rows, answers = [], iter([None, 0, np.False_])

    def on_update(row):
        rows.append(dict(row))
        row.clear()
        return next(answers)

    assert train(tiny(steps=1024), tmp_path, method, on_update=on_update).exists()
    logged = read_log(tmp_path / "log.csv")
    assert logged == [pytest.approx(row, rel=1e-5) for row in rows]
    assert read_spent(Folder(tmp_path).state).steps == 384


def test_a_callback_that_raises_stops_the_run_after_a_save(tiny, tmp_path):
    with pytest.raises(ZeroDivisionError) as raised:
        train(tiny(steps=1024), tmp_path, on_update=lambda row: 1 / (256 - row["steps"]))
    assert raised.traceback[-1].name == "<lambda>"
    assert read_spent(Folder(tmp_path).state).steps == 256
    with pytest.raises(TypeError, match="on_update must be a function of the log's row"):
        train(tiny(), tmp_path, overwrite=True, on_update=lambda: None)


def test_checkpoints_are_evenly_spaced_and_belong_to_one_run(tiny, tmp_path):
    def kept():
        return sorted(int(file.stem) for file in (tmp_path / "checkpoints").iterdir())

    settings, run = tiny(steps=1024, checkpoints=4), Folder(tmp_path)
    train(settings, tmp_path, on_update=lambda row: row["steps"] < 512)
    halfway = run.policy.read_bytes()
    run.checkpoint(640).write_bytes(b"written just before a kill")
    train(settings, tmp_path, resume=True)
    assert kept() == [256, 512, 768, 1024]
    assert run.checkpoint(512).read_bytes() == halfway
    assert run.checkpoint(1024).read_bytes() == run.policy.read_bytes()
    train(settings | {"steps": 1536}, tmp_path, resume=True)
    assert kept() == [256, 512, 768, 1024, 1152, 1536]
    rated = hearts("round-robin", *run.checkpoints(), "--deals=2", "--json")
    assert all(f"{steps}.safetensors" in rated.stdout for steps in kept()), rated.output

    with pytest.raises(FileExistsError, match="would replace its start"):
        train(tiny(start_from=run.checkpoint(256)), tmp_path, overwrite=True)
    train(tiny(steps=384, checkpoints=9), tmp_path, overwrite=True)
    assert kept() == [128, 256, 384]
