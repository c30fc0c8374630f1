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
from hearts_env.networks.files import MEMORY_VERSION, METADATA_KEY, POLICY, header_text
from hearts_env.networks.onnx import import_runtime, names_for, parts_of
from hearts_env.networks.states import State, step

TESTED_PYTORCH = "2.13"


class _Masked(nn.Module):
    """So that a program in any language can play the highest of the 52 scores."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(
        self, observation: Tensor, action_mask: Tensor, state: State = ()
    ) -> tuple[Tensor, ...]:
        if state:
            scores, *after = step(self.network, observation, action_mask, *state)
        else:
            scores, after = self.network(observation, action_mask), []
        return torch.where(action_mask, scores.float(), torch.finfo(torch.float32).min), *after


def to_onnx(
    actor: nn.Module, observation: Tensor, mask: Tensor, state: State, setup: TrainingSetup
) -> bytes:
    """The file's content, traced on one batch. `state` is the initial one, or else is empty."""
    import_runtime()
    network = _Masked(actor).eval()
    batch = {0: torch.export.Dim("batch")}
    # The exporter fails on an empty tuple among its inputs.
    inputs = (observation, mask, state) if state else (observation, mask)
    shapes = (batch, batch, (batch,) * len(state))[: len(inputs)]
    input_names, output_names = names_for(len(state))
    names: Any = {"input_names": input_names, "output_names": output_names, "dynamo": True}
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
    metadata = setup.as_metadata()
    if state:
        rows = (part[0].numpy(force=True) for part in state)
        parts = [{"type": row.dtype.name, "values": row.tolist()} for row in rows]
        metadata |= {"format_version": MEMORY_VERSION, "initial_state": parts}
    model.metadata_props.add(key=METADATA_KEY, value=header_text(POLICY, metadata))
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
