"""Checking a caller's tensors. Kernels trust their device, type, shape and strides."""

import math
from typing import Any

import torch
from torch import Tensor

from hearts_env.common.errors import BadType, BadValue, IllegalAction
from hearts_env.compiler.memory import word_size
from hearts_env.engine.cards import CARDS
from hearts_env.envs.device.backends import TORCH_DTYPES
from hearts_env.envs.simulator.steps import Step, StepFormat

_INTEGERS = (torch.int64, torch.int32, torch.int16, torch.int8, torch.uint8)


def checked_actions(actions: Tensor, n: int, device: torch.device) -> Tensor:
    """The actions as contiguous int64. Their values are still to be checked."""
    if actions.device != device:
        raise IllegalAction(f"The actions are on {actions.device}, and the tables on {device}.")
    if actions.shape != (n,):
        raise IllegalAction(
            f"Expected actions of shape ({n},), one a table, not {tuple(actions.shape)}."
        )
    if actions.dtype is torch.int64 and actions.is_contiguous():
        return actions
    if actions.dtype not in _INTEGERS:
        raise IllegalAction(f"Actions must be integers from 0 to {CARDS - 1}, not {actions.dtype}.")
    return actions.long().contiguous()


class TensorFormat:
    """What each tensor of a step must be like."""

    def __init__(self, step_format: StepFormat, device: torch.device) -> None:
        self._fields = [
            (shape, TORCH_DTYPES[dtype], word_size(dtype.itemsize * math.prod(shape[1:])))
            for shape, dtype in step_format.arrays
        ]
        self._device = device

    def checked(self, out: Any) -> Any:
        if not isinstance(out, Step):
            raise BadType("out must be a Step that these tables returned earlier.")
        for name, tensor, (shape, dtype, word) in zip(Step._fields, out, self._fields, strict=True):
            if not (
                isinstance(tensor, Tensor)
                and (tensor.shape, tensor.dtype, tensor.device) == (shape, dtype, self._device)
                and tensor.is_contiguous()
                and not tensor.requires_grad
                and tensor.data_ptr() % word == 0
            ):
                raise BadValue(
                    f"out.{name} must be a contiguous {dtype} tensor of shape {shape} on "
                    f"{self._device}, which starts on a multiple of {word} bytes and needs no "
                    "gradient."
                )
        return out
