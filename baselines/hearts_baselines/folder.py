"""The files that a run leaves."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import filelock

from hearts_baselines.config import ADJUSTABLE
from hearts_baselines.policy import EXPERT, NetworkPolicy, load_checkpoint
from hearts_baselines.state import read_settings
from hearts_env.encoders import EncoderSpec

EXPERT_NAMES = ("expert", "expert-v0")


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.policy = path / "policy.safetensors"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.events = path / "tensorboard"

    def check(self, settings: dict[str, Any], resume: bool, overwrite: bool) -> None:
        """Raise unless a run with these settings may write here."""
        if resume and overwrite:
            raise ValueError("Give --resume or --overwrite, not both.")
        if resume:
            self._check_same_run(settings)
        elif self._files() and not overwrite:
            raise FileExistsError(
                f"{self.path} already holds a run. Continue it with --resume, replace it with "
                "--overwrite, or choose another --out."
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Make the folder, and keep other runs out of it."""
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise FileExistsError(f"Another run is training in {self.path} now.") from None
        with held:
            yield

    def clear(self) -> None:
        """Remove an earlier run's files, and nothing else."""
        for file in self._files():
            file.unlink()

    def _check_same_run(self, settings: dict[str, Any]) -> None:
        saved = read_settings(self.state)
        for name, value in settings.items():  # one that the file lacks is newer than the run
            if name not in ADJUSTABLE and (was := saved.get(name, value)) != value:
                raise ValueError(
                    f"Cannot resume {self.path} with {name}={json.dumps(value)}: the run has "
                    f"{json.dumps(was)}. Only these may change: {', '.join(ADJUSTABLE)}."
                )

    def _files(self) -> list[Path]:
        named = (self.state, self.policy, self.config, self.log, self.curve)
        return [*filter(Path.exists, named), *self.events.glob("events.out.tfevents.*")]


def load_start(source: str | os.PathLike[str], encoder: EncoderSpec | None) -> NetworkPolicy:
    """The policy that `start_from` names: `"expert"`, a run's folder or a checkpoint."""
    if source in EXPERT_NAMES:
        return load_checkpoint(EXPERT, encoder)
    return load_checkpoint(
        Folder(Path(source)).policy if os.path.isdir(source) else source, encoder
    )
