"""What a method saves with its run. Each worker gets its own values back when it resumes."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import safetensors.numpy
import torch
from torch import Tensor, nn

from hearts_baselines.run.state import KEPT, read_kept
from hearts_baselines.run.workers import Workers
from hearts_env.common.errors import BadType, BadValue
from hearts_env.networks.files import TRAINING_STATE, Shapes, read_header
from hearts_env.networks.tensors import as_array, shapes_of


class Kept:
    def __init__(self, workers: Workers, resuming: Path | None) -> None:
        self._workers, self._resuming = workers, resuming
        self._things: dict[str, Any] = {}
        self._shapes: Shapes = {}

    def add(self, name: str, thing: object) -> None:
        """If the run is resumed, `thing` is filled with its saved values."""
        tensors = _flattened({name: thing})
        if name in self._things or tensors.keys() & self._shapes.keys():
            raise BadValue(f"The run already keeps something called {name!r}.")
        for key, tensor in tensors.items():
            _check_can_be_saved(key, tensor)
        if self._resuming:
            for key, saved in read_kept(self._resuming, tensors, self._workers.size).items():
                tensors[key].detach().copy_(saved[self._workers.rank])
        self._things[name] = thing
        self._shapes |= shapes_of(tensors)

    def check_nothing_is_dropped(self) -> None:
        """The next save would lose it."""
        saved = read_header(self._resuming, TRAINING_STATE)[1] if self._resuming else {}
        names = {name.removeprefix(KEPT) for name in saved if name.startswith(KEPT)}
        if dropped := names - self._shapes.keys():
            raise BadValue(
                f"Cannot resume: {self._resuming} holds {min(dropped)!r}, which this method does "
                "not keep."
            )

    def gathered(self) -> dict[str, Tensor]:
        """Every tensor, with a row for each worker. Every worker must call it."""
        tensors = _flattened(self._things)
        if changed := shapes_of(tensors).items() ^ self._shapes.items():
            raise BadValue(
                f"{min(changed)[0]!r} has changed its shape, or come or gone, since it was given "
                "to run.keep. A resumed run could not be filled with it."
            )
        rows = self._workers.gather({name: each.detach().cpu() for name, each in tensors.items()})
        stacked = {name: torch.stack([row[name] for row in rows]) for name in tensors}
        if broken := [name for name, each in stacked.items() if each.isnan().any()]:
            raise FloatingPointError(f"{broken[0]} holds NaN")
        return {KEPT + name: each for name, each in stacked.items()}


def _flattened(things: Mapping[str, object]) -> dict[str, Tensor]:
    pairs = [*_tensors_in(things, "")]
    if len(tensors := dict(pairs)) < len(pairs):
        raise BadValue("Two kept tensors have one name, since dots join the keys of a dict.")
    return tensors


def _tensors_in(thing: object, name: str) -> Iterator[tuple[str, Tensor]]:
    if isinstance(thing, nn.Module):
        thing = thing.state_dict()
    if isinstance(thing, Tensor):
        yield name, thing
    elif isinstance(thing, Mapping):
        for key, each in thing.items():
            yield from _tensors_in(each, f"{name}.{key}" if name else str(key))
    else:
        raise BadType(
            f"Cannot keep {name!r}, which is of type {type(thing).__name__}. A run keeps a module, "
            "a tensor or a dict of them; a number goes in a tensor."
        )


def _check_can_be_saved(name: str, tensor: Tensor) -> None:
    try:
        safetensors.numpy.save({name: as_array(tensor).copy()})
    except Exception as error:  # PyTorch's, NumPy's or safetensors' own
        raise BadType(f"Cannot keep {name!r}, as safetensors cannot hold it ({error}).") from None
    if tensor.isnan().any():
        raise BadValue(f"Cannot keep {name!r}, which holds NaN.")
