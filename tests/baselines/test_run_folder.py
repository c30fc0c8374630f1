"""Whatever happens to a run, its folder holds one that can be played and resumed."""

import contextlib
import errno
import fcntl
import itertools
import json
import os
import re
import shutil
import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hearts_baselines import dqn, ppo
from hearts_baselines.policy import load_checkpoint
from hearts_baselines.run import state
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log
from tests.baselines.trainers import before_update, contents, hearts, train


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


@pytest.mark.parametrize("resume", [False, True])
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
    read_header, was_locked = state.files.read_header, []

    def checking(*arguments):
        was_locked.append(True)
        with contextlib.suppress(BlockingIOError), locked_by_another(run):
            was_locked[-1] = False
        return read_header(*arguments)

    monkeypatch.setattr(state.files, "read_header", checking)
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


def as_excel(text):
    rows = text.replace("\n128,", "\n1.28E+02,").replace(",", ";").replace(".", ",")
    return rows.replace("\n", "\r\n").rstrip().encode("utf-8-sig")


READABLE = {
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n") + ",,,\n").encode(),
    "excel": as_excel,
    "unicode text": lambda text: text.replace(",", "\t").encode("utf-16"),
    "notes": lambda text: f"Größe der steps\n{text}mean,1.5\n".encode("cp1252"),
    "sorted": lambda text: "".join([text.splitlines(True)[i] for i in (0, 2, 1)]).encode(),
    "moved": lambda text: re.sub(r"(?m)^(.*?),(.*)", r"\2,\1", text).title().encode(),
    "cut": lambda text: (text + "38").encode(),
    "zeros after a crash": lambda text: text.encode() + bytes(4096),
}


@pytest.mark.parametrize("change", READABLE.values(), ids=READABLE)
def test_a_log_that_was_saved_again_carries_on(change, tiny, run):
    rows = read_log(run.log)
    run.log.write_bytes(change(run.log.read_text()))
    train(tiny(steps=384), run.path, resume=True)
    assert steps_logged(run) == [128, 256, 384]
    assert read_log(run.log)[:2] == rows


@pytest.mark.filterwarnings("ignore:Cannot write")
@pytest.mark.parametrize("steps", [256, 384])
@pytest.mark.parametrize(
    "log", [b"", bytes(range(256)) * 9, b'steps,"' + b"1" * 200_000, None, ...]
)
def test_a_lost_log_never_stops_a_good_checkpoint(log, steps, run):
    run.log.unlink()
    if log is ...:
        run.log.mkdir()
    elif log is not None:
        run.log.write_bytes(log)
    resumed = hearts("train", "--resume", "--steps", steps, "--deals=0", "--out", run.path)
    assert resumed.exit_code == 0, resumed.output
    assert state.read_spent(run.state).steps == steps
    if log and log is not ...:
        assert (run.path / "log-edited-at-256.csv").read_bytes() == log


@pytest.mark.parametrize(
    "row",
    ['"1,200,000","1,234.5",0.008', '1.2E+06,"1234,5","8,00E-03"', '1.200.000,"1.234,5","0,008"'],
)
def test_numbers_are_read_as_a_spreadsheet_shows_them(row, tmp_path):
    (log := tmp_path / "log.csv").write_text(f"steps,seconds,learning_rate,kl\n{row},1e308")
    assert read_log(log) == [{"steps": 1_200_000, "seconds": 1234.5, "learning_rate": 0.008}]


def test_a_log_spoilt_during_a_run_is_written_again(tiny, run, monkeypatch):
    before_update(monkeypatch, 2, lambda _: run.log.write_text("steps;x\nnonsense"))
    train(tiny(steps=512), run.path, resume=True)
    assert steps_logged(run) == [128, 256, 384, 512]
