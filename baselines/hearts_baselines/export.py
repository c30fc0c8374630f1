"""Writing a network as an ONNX file that plays without PyTorch or the network's own code."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor, nn

from hearts_env import Tables, Views, make_policy
from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.common.files import write_atomically
from hearts_env.networks.checkpoints import KIND
from hearts_env.networks.files import METADATA_KEY, header_text
from hearts_env.networks.onnx import INPUTS, OUTPUT, OnnxModel, import_runtime, parts_of
from hearts_env.policies.trained import OnnxPolicy

NetworkPolicy: TypeAlias = Any  # from policy.py, which imports this module

TABLES, MOVES = 24, 100  # of random play, on which the file is checked
NEAR_TIE = 1e-4  # as a share of the largest score


class _Masked(nn.Module):
    """So that a program in any language can play the highest of the 52 scores."""

    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        scores = self.network(observation, action_mask).float()
        return torch.where(action_mask, scores, torch.finfo(torch.float32).min)


def export(policy: NetworkPolicy, path: Path) -> None:
    if path.suffix.lower() != ".onnx":
        raise BadValue(f"{path} must end in .onnx, so that it can be named as a policy.")
    if not path.parent.is_dir():
        raise FileNotFoundError(f"There is no folder {path.parent} for the ONNX file.")
    import_runtime()
    batches = list(_positions(policy))
    model = _convert(policy, batches[0])
    for part in parts_of(model):  # the exporter's notes hold the user's paths and lines of code
        if hasattr(part, "metadata_props"):
            part.ClearField("metadata_props")
    model.metadata_props.add(
        key=METADATA_KEY, value=header_text(KIND, policy.setting.as_metadata())
    )
    data = model.SerializeToString()
    exported = OnnxPolicy(OnnxModel(path, policy.encoder, data), str(path))
    for views in (*batches, batches[-1][:1]):
        scores, legal = policy.scores(views), views.action_mask == 1
        chosen = scores[np.arange(len(views)), exported.act(views)]
        loss = np.where(legal, scores, -np.inf).max(1) - chosen
        if not loss.max() <= NEAR_TIE * abs(scores[legal]).max():
            raise BadValue(
                f"{path} was not written: in ONNX, {type(policy.actor).__name__} chooses other "
                "cards. Is it random, or does it depend on anything but its two inputs?"
            )
    write_atomically(path, data)


def _positions(policy: NetworkPolicy) -> Iterator[Views]:
    settings = {"encoder": policy.encoder, "rules": policy.rules, "episode": policy.episode}
    tables, player = Tables(TABLES, seed=0, skip_forced=True, **settings), make_policy("random")
    tables.reset()
    for _ in range(MOVES):
        yield (views := tables.views())
        tables.step(player.act(views))


def _convert(policy: NetworkPolicy, views: Views) -> Any:
    network, inputs = _Masked(policy.actor).eval(), policy.tensors(*policy.inputs(views[:5]))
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
        raise BadValue(
            f"PyTorch cannot export {type(policy.actor).__name__}. Its forward must work under "
            "torch.export for any batch size, with no `if` on a tensor's values. "
            f"{type(cause).__name__}: {first_line:.300}"
        ) from error
    return program.model_proto


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporter prints, logs and warns of its own affairs at length."""
    before, unread = logging.root.manager.disable, io.StringIO()
    logging.disable(logging.ERROR)
    try:
        with (
            warnings.catch_warnings(action="ignore"),
            redirect_stdout(unread),
            redirect_stderr(unread),
        ):
            yield
    finally:
        logging.disable(before)
