"""The files that a run leaves, and the rules for who may change them."""

import contextlib
import shutil
import warnings
from collections.abc import Iterator
from pathlib import Path


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.policy = path / "policy.safetensors"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.events = path / "tensorboard"
        self._checkpoints = path / "checkpoints"

    def checkpoint(self, steps: int) -> Path:
        return self._checkpoints / f"{steps}.safetensors"

    def checkpoints(self, after: int = 0) -> list[Path]:
        """Those that the run has left on its way, after that many steps."""
        files = self._checkpoints.glob("*.safetensors")
        return [file for file in files if file.stem.isdecimal() and int(file.stem) > after]

    def holds_run(self) -> bool:
        return any(map(Path.exists, (self.state, self.policy, self.config, *self._history())))

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out, if the folder exists. The thread that holds it may lock it again."""
        from filelock import FileLock, Timeout  # of the train extra, which `hearts --help` may lack

        with contextlib.ExitStack() as stack:
            if self.path.is_dir():
                # A soft lock would outlive a killed run, and keep it from being resumed.
                lock = FileLock(
                    self.path.resolve() / ".lock", is_singleton=True, fallback_to_soft=False
                )
                try:
                    stack.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    raise FileExistsError(f"Another run is training in {self.path} now.") from None
                except OSError as error:  # some cluster file systems have no locks
                    failure = f"Cannot lock {self.path} ({error.strerror})"
                    warnings.warn(f"{failure}, so start no other run in it.", stacklevel=1)
                self._finish_replacing()
            yield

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
            for file in filter(Path.is_file, self._history()):
                file.unlink()
            for file in filter(Path.exists, (new.config, new.policy, new.state)):
                file.replace(self.path / file.name)
        if new.path.exists():
            shutil.rmtree(new.path)

    def _staging(self) -> "Folder":
        return Folder(self.path / ".first-save")

    def _history(self) -> list[Path]:
        events = self.events.glob("events.out.tfevents.*")
        return [self.log, self.curve, *events, *self.checkpoints()]
