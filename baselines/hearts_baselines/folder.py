"""The files that a run leaves."""

import json
from pathlib import Path
from typing import Any

from hearts_baselines.config import ADJUSTABLE
from hearts_baselines.files import CheckpointError, read_header

STATE_KIND = "training state"


class Folder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.config = path / "config.json"
        self.policy = path / "policy.safetensors"
        self.state = path / "state.safetensors"
        self.log = path / "log.csv"
        self.curve = path / "curve.png"
        self.events = path / "tensorboard"

    def check_free(self) -> None:
        if self._files():
            raise FileExistsError(
                f"{self.path} already holds a run. Continue it with --resume, replace it with "
                "--overwrite, or choose another --out."
            )

    def begin(self) -> None:
        """Make the folder, and remove an earlier run's files from it but nothing else."""
        self.path.mkdir(parents=True, exist_ok=True)
        for file in self._files():
            file.unlink()

    def saved_settings(self) -> dict[str, Any]:
        """The settings of the run that can be resumed from here."""
        if not self.state.exists():
            raise FileNotFoundError(f"There is no run to resume: {self.state} is missing.")
        settings = read_header(self.state, STATE_KIND)[0].get("settings")
        if not isinstance(settings, dict):
            raise CheckpointError(self.state, "its metadata is damaged")
        return settings

    def check_same_run(self, settings: dict[str, Any]) -> None:
        saved = self.saved_settings()
        for name, value in settings.items():
            if name not in ADJUSTABLE and saved.get(name) != value:
                raise ValueError(
                    f"Cannot resume {self.path} with {name}={json.dumps(value)}: the run has "
                    f"{json.dumps(saved.get(name))}. Only these may change: {', '.join(ADJUSTABLE)}."
                )

    def _files(self) -> list[Path]:
        named = (self.state, self.policy, self.config, self.log, self.curve)
        return [*filter(Path.exists, named), *self.events.glob("events.out.tfevents.*")]
