"""Whatever happens to a run, its folder holds one that can be played and resumed."""

import contextlib
import errno
import fcntl
import itertools
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hearts_baselines import dqn, ppo
from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run import state
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log, read_rows
from tests.baselines.trainers import before_update, contents, hearts, train

DATA = Path(__file__).with_name("data")


@pytest.fixture
def run(trained, tmp_path):
    """A copy of a finished run of 256 steps."""
    return Folder(shutil.copytree(trained.parent, tmp_path / "run"))


@contextlib.contextmanager
def locked_by_another(run):
    with (run.path / ".lock").open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def steps_logged(run):
    return [row["steps"] for row in read_log(run.log)]


def test_another_run_is_never_replaced_unasked(tiny, run):
    (run.path / "notes.txt").write_text("mine")
    before = contents(run.path)
    with pytest.raises(FileExistsError, match="already holds a run"):
        train(tiny(), run.path)
    with pytest.raises(ValueError, match="seed=1: the run has 0"):
        train(tiny(seed=1), run.path, resume=True)
    with pytest.raises(ValueError, match="Unknown opponent"):
        train(tiny(against="advnced"), run.path, overwrite=True)
    with pytest.raises(ValueError, match="the run's total, and it has already taken 256 steps"):
        train(tiny(steps=200), run.path, resume=True)
    with pytest.raises(TypeError, match="needs a DQNConfig"):
        dqn.train(ppo.PPOConfig(**tiny()), run.path, overwrite=True)
    with locked_by_another(run), pytest.raises(FileExistsError, match="is training"):
        train(tiny(), run.path, overwrite=True)
    assert contents(run.path) == before

    train(tiny(steps=128), run.path, overwrite=True)
    assert steps_logged(run) == [128]
    assert [e.step for e in EventAccumulator(str(run.events)).Reload().Scalars("kl")] == [128]
    assert (run.path / "notes.txt").read_text() == "mine"


def test_a_failure_before_the_first_save_leaves_the_earlier_run_whole(tiny, run, monkeypatch):
    before = contents(run.path)
    before_update(monkeypatch, 3, lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(tiny(seed=1, steps=512), run.path, overwrite=True)
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError, match="Bad file"):
        train(tiny(seed=1), run.path, overwrite=True)
    assert contents(run.path) == before


@pytest.mark.parametrize("resume", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_kill_at_any_point_leaves_one_run(resume, tiny, run, tmp_path, monkeypatch):
    """A copy of the folder before each change to it is what a kill there would have left."""
    names, left = itertools.count(), []
    old, new = run.policy.read_bytes(), tiny(seed=0 if resume else 1, steps=384)

    def copying_first(change):
        def patched(*arguments, **keywords):
            left.append(Folder(shutil.copytree(run.path, tmp_path / str(next(names)))))
            return change(*arguments, **keywords)

        return patched

    with monkeypatch.context() as patch:
        for name in ("replace", "unlink", "rmdir"):
            patch.setattr(os, name, copying_first(getattr(os, name)))
        finished = train(new, run.path, resume=resume, overwrite=not resume).read_bytes()
    outcomes = set()
    for folder in left:
        load_checkpoint(folder.policy)
        resumed = hearts("train", "--resume", "--deals=0", "--out", folder.path)
        assert resumed.exit_code == 0, resumed.output
        outcomes.add(folder.policy.read_bytes())
        saved = json.loads(folder.config.read_text())
        assert saved["steps"] == state.read_spent(folder.state).steps
        assert saved["seed"] == state.read_settings(folder.state)["seed"]
        if folder.policy.read_bytes() == old:
            assert steps_logged(folder) == [128, 256]
        assert not [*folder.path.glob(".first-save"), *folder.path.glob(".*.partial")]
    assert outcomes == {old, finished}


def test_ctrl_c_saves_the_new_run_in_place_of_the_earlier_one(tiny, run, monkeypatch):
    before_update(monkeypatch, 1, lambda _: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(tiny(seed=1), run.path, overwrite=True)
    assert (state.read_settings(run.state)["seed"], steps_logged(run)) == (1, [128])


def test_the_state_is_read_only_under_the_lock(tiny, run, monkeypatch):
    read_header, was_locked = state.read_header, []

    def checking(*arguments):
        was_locked.append(True)
        with contextlib.suppress(BlockingIOError), locked_by_another(run):
            was_locked[-1] = False
        return read_header(*arguments)

    monkeypatch.setattr(state, "read_header", checking)
    train(tiny(steps=384), run.path, resume=True)
    assert hearts("train", "--resume", "--steps=512", "--deals=0", "--out", run.path).exit_code == 0
    assert set(was_locked) == {True}


@pytest.mark.parametrize("code", [524, errno.ENOLCK, errno.ENOSYS])
def test_a_run_needs_no_lock_where_the_file_system_has_none(code, tiny, run, monkeypatch):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)
    with pytest.warns(UserWarning, match="Cannot lock"):
        train(tiny(steps=384), run.path, resume=True)
    assert steps_logged(run) == [128, 256, 384]


@pytest.mark.parametrize("log", [b"", bytes(range(256)) * 9, b"steps;kl\n128;0,5", None])
def test_the_log_is_written_again_from_the_state(log, tiny, run):
    rows = read_log(run.log)
    run.log.unlink()
    if log is not None:
        run.log.write_bytes(log)
    train(tiny(steps=384), run.path, resume=True)
    assert steps_logged(run) == [128, 256, 384]
    assert read_log(run.log)[:2] == rows


def test_a_log_that_cannot_be_written_never_stops_a_run(tiny, run):
    run.log.unlink()
    run.log.mkdir()
    with pytest.warns(UserWarning, match="Cannot write"):
        train(tiny(steps=384), run.path, resume=True)
    assert [row["steps"] for row in read_rows(run)] == [128, 256, 384]


def test_a_version_2_run_resumes_with_its_log(tmp_path):
    run = Folder(tmp_path)
    shutil.copy(DATA / "state-version-2.safetensors", run.state)
    flags = "--resume", "--steps=384", "--deals=0", "--set=evaluations=0"
    assert hearts("train", *flags, "--out", tmp_path).exit_code == 0
    assert steps_logged(run) == [128, 256, 384]
    assert read_log(run.log)[0]["edge_expert-v1"] < 0


@pytest.fixture
def version_1(tmp_path):
    shutil.copy(DATA / "state-version-1.safetensors", Folder(tmp_path).state)
    return Folder(tmp_path)


@pytest.mark.parametrize("ending", ["", "38", "384,9,\n", ",,\n", "\0" * 4096], ids=range(5))
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_a_version_1_run_carries_on_its_log(ending, encoding, newline, tiny, version_1):
    text = "steps,kl,edge_expert\n128,0.5,-3\n256,0.25,\n" + ending
    version_1.log.write_text(text, encoding, newline=newline)
    train(tiny(steps=384), version_1.path, resume=True)
    first, second, third = read_rows(version_1)
    assert first == {"steps": 128, "kl": 0.5, "edge_expert-v0": -3}
    assert (second, third["steps"]) == ({"steps": 256, "kl": 0.25}, 384)


@pytest.mark.parametrize(
    "log", [bytes(range(256)) * 9, b'steps,"' + b"1" * 200_000, b"steps;kl\n128;0,5"], ids=range(3)
)
def test_a_version_1_log_that_cannot_be_read_is_set_aside(log, tiny, version_1):
    version_1.log.write_bytes(log)
    train(tiny(steps=384), version_1.path, resume=True)
    assert steps_logged(version_1) == [384]
    assert (version_1.path / "log-until-256.csv").read_bytes() == log


def test_a_log_spoilt_during_a_run_is_written_again(tiny, run, monkeypatch):
    before_update(monkeypatch, 2, lambda _: run.log.write_text("steps;x\nnonsense"))
    train(tiny(steps=512), run.path, resume=True)
    assert steps_logged(run) == [128, 256, 384, 512]
