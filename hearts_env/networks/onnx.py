"""The files that `hearts export` writes, checked and run by ONNX Runtime."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, missing_extra, one_of
from hearts_env.common.printing import EXCERPT, escaped
from hearts_env.encoders import EncoderSpec
from hearts_env.engine.cards import CARDS
from hearts_env.networks.checkpoints import read_setup, reading_metadata
from hearts_env.networks.files import METADATA_KEY, POLICY, CheckpointError, parse_header

STATE_TYPES = "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"
LARGEST_FILE = 2**31 - 1  # that a protocol buffer can be


def names_for(parts: int) -> tuple[list[str], list[str]]:
    """The inputs and the outputs of a network whose state has that many parts."""
    state = [f"state_{part}" for part in range(parts)]
    return ["observation", "action_mask", *state], ["scores", *(f"next_{each}" for each in state)]


class OnnxModel:
    """`data` is the file's content, for a file that is yet to be written."""

    def __init__(
        self, path: Path, encoder: EncoderSpec | None = None, data: bytes | None = None
    ) -> None:
        runtime = import_runtime()
        if data is None:
            if not path.is_file() or path.stat().st_size > LARGEST_FILE:
                raise CheckpointError(path, "it is not a file of under 2 GiB, as an ONNX file is")
            data = path.read_bytes()
        metadata = _read_header(path, data)
        self.setup = read_setup(path, metadata, encoder)
        with reading_metadata(path):
            self.initial_state = [  # for one seat
                np.array(part["values"], one_of("type", part["type"], STATE_TYPES))
                for part in metadata.get("initial_state", ())
            ]
        self._inputs, self._outputs = names_for(len(self.initial_state))
        self._path, self._data = path, data
        self._session = _start(runtime, path, data)
        space = self.setup.encoder.space
        # Networks are trained in single precision, whatever an encoder's own is.
        self._dtype = np.float32 if space.dtype.kind == "f" else space.dtype
        shapes = [*space.shape], [CARDS], *([*part.shape] for part in self.initial_state)
        wanted = dict(zip(self._inputs, shapes, strict=True))
        if (takes := {each.name: each.shape[1:] for each in self._session.get_inputs()}) != wanted:
            raise CheckpointError(path, f"it takes rows of {takes}, and its encoder gives {wanted}")

    def __call__(self, observation: NDArray[Any], mask: NDArray[Any], *state: Any) -> Sequence[Any]:
        """The scores, and then each part of the next state."""
        inputs = observation.astype(self._dtype, copy=False), mask, *state
        try:
            return self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        except Exception as error:  # ONNX Runtime's errors have no common class
            raise BadValue(
                f"ONNX Runtime cannot run {self._path}: {escaped(error, EXCERPT)}"
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxModel, (self._path, self.setup.encoder, self._data)


def import_runtime() -> ModuleType:
    """ONNX Runtime, told first not to report its use to Microsoft, as it does by default."""
    disabled = os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1") != "0"
    try:
        import onnx  # noqa: F401
        import onnxruntime
    except ModuleNotFoundError as error:
        raise missing_extra("An ONNX file", "onnx") from error
    if disabled:
        onnxruntime.disable_telemetry_events()  # older Windows builds ignore the variable
    return onnxruntime


def _read_header(path: Path, data: bytes) -> dict[str, Any]:
    import onnx
    from google.protobuf.message import DecodeError

    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.HasField("graph"):
        raise CheckpointError(path, "it is cut short, or is not an ONNX file")
    for part in parts_of(model):
        if isinstance(part, onnx.TensorProto) and (part.external_data or part.data_location):
            raise CheckpointError(path, "it refers to other files, for its external data")
    text = {each.key: each.value for each in model.metadata_props}.get(METADATA_KEY)
    if text is None:
        raise CheckpointError(
            path,
            "it has no hearts-env metadata: it is cut short, or `hearts export` did not write it",
        )
    return parse_header(path, text, POLICY)


def parts_of(message: Any) -> Iterator[Any]:
    """A protocol buffer and all those within it, as tensors also lie in subgraphs and functions."""
    yield message
    for field, value in message.ListFields():
        if field.message_type is not None:
            for inner in [value] if hasattr(value, "ListFields") else value:
                yield from parts_of(inner)


def _start(onnxruntime: ModuleType, path: Path, data: bytes) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # more would round differently, and would not survive a fork
    options.log_severity_level = 4  # its errors are raised too
    try:
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])
    except Exception as error:
        raise CheckpointError(
            path, f"ONNX Runtime refuses it ({escaped(error, EXCERPT)})"
        ) from None
