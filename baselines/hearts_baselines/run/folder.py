"""The files that a run leaves, and the rules for who may change them."""

import contextlib
import os
import shutil
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_HELD: set[tuple[Path, int, int]] = set()  # each locked folder, with its process and thread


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
        return any(map(Path.exists, (self.state, self.policy, self.config, *self._logs())))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, if the folder exists. The thread that holds it may lock it again."""
        holder = self.path.resolve(), os.getpid(), threading.get_ident()
        if holder in _HELD or not self.path.is_dir():
            yield
            return
        with (self.path / ".lock").open("ab") as file:
            try:
                _lock(file)
            except (BlockingIOError, PermissionError):
                raise FileExistsError(f"Another run is training in {self.path} now.") from None
            except OSError as error:  # some cluster file systems have no locks
                warnings.warn(
                    f"Cannot lock {self.path} ({error.strerror}), so start no other run in it.",
                    stacklevel=1,
                )
            _HELD.add(holder)
            try:
                self._finish_replacing()
                yield
            finally:
                _HELD.remove(holder)

    @contextlib.contextmanager
    def replacing(self) -> Iterator["Folder"]:
        """A folder in which to write a new run's config, policy and, last of all, state.

        Until that state is whole, the earlier run is untouched. From then on the new run is the
        folder's, and if this process is killed, the next to lock the folder finishes the move.
        """
        new = self._staging()
        new.path.mkdir()
        try:
            yield new
        finally:
            self._finish_replacing()

    def _finish_replacing(self) -> None:
        new = self._staging()
        if new.state.exists():
            for file in filter(Path.is_file, self._logs()):
                file.unlink()
            for file in filter(Path.exists, (new.config, new.policy, new.state)):
                file.replace(self.path / file.name)
        if new.path.exists():
            shutil.rmtree(new.path)

    def _staging(self) -> "Folder":
        return Folder(self.path / ".first-save")

    def _logs(self) -> list[Path]:
        return [self.log, self.curve, *self.events.glob("events.out.tfevents.*")]


def _lock(file: BinaryIO) -> None:
    """Until the file is closed or the process dies. It does not wait."""
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
