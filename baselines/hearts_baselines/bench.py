"""The training row of `hearts bench`."""

import atexit
import contextlib
import dataclasses
import io
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

from hearts_baselines import ppo
from hearts_baselines.run.folder import Folder
from hearts_baselines.run.logfile import read_log


def training() -> Callable[[], tuple[int, float]]:
    """Each call takes a default run one update further, and gives its steps and logged seconds."""
    folder, config = Folder(Path(tempfile.mkdtemp())), ppo.PPOConfig(steps=1, evaluations=0)
    atexit.register(shutil.rmtree, folder.path, ignore_errors=True)
    before = {"steps": 0.0, "seconds": 0.0}

    def work() -> tuple[int, float]:
        further = dataclasses.replace(config, steps=int(before["steps"]) + 1)
        with contextlib.redirect_stderr(io.StringIO()):  # the run's own progress
            ppo.train(further, folder.path, resume=folder.holds_run())
        now = read_log(folder.log)[-1]
        steps, seconds = (now[name] - before[name] for name in ("steps", "seconds"))
        before.update(now)
        return int(steps), seconds

    return work
