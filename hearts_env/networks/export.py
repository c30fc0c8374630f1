"""Turning a PyTorch network into an ONNX file, which plays without the network's own code."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

import torch
from torch import Tensor, nn

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.networks.checkpoints import TrainingSetup
from hearts_env.networks.files import METADATA_KEY, POLICY, header_text
from hearts_env.networks.onnx import INPUTS, OUTPUT, import_runtime, parts_of

TESTED_PYTORCH = "2.13"


class _Masked(nn.Module):
    """So that a program in any language can play the highest of the 52 scores."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        scores = self.network(observation, action_mask).float()
        return torch.where(action_mask, scores, torch.finfo(torch.float32).min)


def to_onnx(actor: nn.Module, inputs: tuple[Tensor, Tensor], setup: TrainingSetup) -> bytes:
    """The file's content. `inputs` is a batch of observations and masks to trace `actor` on."""
    import_runtime()
    network = _Masked(actor).eval()
    shapes = ({0: torch.export.Dim("batch")},) * len(inputs)
    names: Any = {"input_names": INPUTS, "output_names": [OUTPUT], "dynamo": True}
    try:
        with _quietly():
            program: Any = torch.onnx.export(network, inputs, dynamic_shapes=shapes, **names)
            if any(isinstance(each.shape[0], int) for each in program.model.graph.inputs):
                # `len(observation)` has fixed the batch's size. The strict tracer sees through it.
                traced = torch.export.export(network, inputs, dynamic_shapes=shapes, strict=True)
                program = torch.onnx.export(traced, **names)
    except ModuleNotFoundError as error:
        raise missing_extra("Exporting", "onnx") from error
    except RuntimeError as error:
        cause: BaseException = error
        while cause.__cause__:
            cause = cause.__cause__
        first_line = str(cause).partition("\n")[0]
        raise export_failure(
            f"PyTorch cannot export {type(actor).__name__} ({type(cause).__name__}: "
            f"{first_line:.300}).",
            "Its forward must work under torch.export for any batch size, with no `if` on a "
            "tensor's values.",
        ) from error
    model = program.model_proto
    for part in parts_of(model):  # the exporter's notes hold the user's paths and lines of code
        if hasattr(part, "metadata_props"):
            part.ClearField("metadata_props")
    model.metadata_props.add(key=METADATA_KEY, value=header_text(POLICY, setup.as_metadata()))
    return model.SerializeToString()


def export_failure(what: str, advice: str) -> BadValue:
    """An older PyTorch fails on sound networks too, so there the `advice` would mislead."""
    if torch.__version__ < TESTED_PYTORCH:
        advice = (
            f"Export is tested with PyTorch {TESTED_PYTORCH}, and fails on 2.6 to 2.9. This is "
            f"{torch.__version__}, so upgrade it: pip install 'torch>={TESTED_PYTORCH}'"
        )
    return BadValue(f"{what} {advice}")


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter prints, logs and warns at length about its internals."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(io.StringIO()) as unread,
            redirect_stderr(unread),
        ):
            yield
    finally:
        logging.disable(before)
