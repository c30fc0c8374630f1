"""The files that a run leaves, and the rules for who may change them."""

import contextlib
import functools
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import filelock


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.policy = path / "policy.safetensors"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.events = path / "tensorboard"

    def holds_run(self) -> bool:
        return any(map(Path.exists, (self.state, self.policy, self.config, *self._records())))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, if the folder exists. The thread that holds it may lock it again."""
        if not self.path.is_dir():
            yield
            return
        lock = _lock(self.path.resolve() / ".lock", os.getpid())
        try:
            held = lock.acquire(blocking=False)
        except filelock.Timeout:
            raise FileExistsError(f"Another run is training in {self.path} now.") from None
        with held:
            self._settle()
            yield

    @contextlib.contextmanager
    def replacing(self) -> Iterator["Folder"]:
        """A folder in which to write a new run's config, policy and, last of all, state.

        Until that state is whole, the earlier run is untouched. From then on the new run is the
        folder's, and if this process is killed, the next to lock the folder finishes the move.
        """
        new = self._new()
        new.path.mkdir()
        try:
            yield new
        finally:
            self._settle()

    def _settle(self) -> None:
        new = self._new()
        if new.state.exists():
            for file in filter(Path.is_file, self._records()):
                file.unlink()
            for file in filter(Path.exists, (new.config, new.policy, new.state)):
                file.replace(self.path / file.name)
        if new.path.exists():
            shutil.rmtree(new.path)

    def _new(self) -> "Folder":
        return Folder(self.path / ".first-save")

    def _records(self) -> list[Path]:
        return [self.log, self.curve, *self.events.glob("events.out.tfevents.*")]


@functools.cache
def _lock(path: Path, process: int) -> filelock.BaseFileLock:
    """One for each process, since only the same object can be acquired twice."""
    return filelock.FileLock(path)
