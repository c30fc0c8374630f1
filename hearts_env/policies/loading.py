"""From a file of trained weights to the policy that can play it."""

import os
from importlib.util import find_spec
from pathlib import Path

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.networks.checkpoints import CARDS_NETWORK, open_checkpoint
from hearts_env.networks.forward import read_layers
from hearts_env.networks.onnx import OnnxModel
from hearts_env.policies.trained import CardsPolicy, OnnxPolicy, TrainedPolicy


def load_trained(
    path: Path,
    name: str,
    seed: int,
    temperature: float = 0,
    network: str | None = None,
    encoder: str | None = None,
) -> TrainedPolicy:
    check_is_file(path)
    policy: TrainedPolicy
    if path.suffix.lower() == ".onnx":
        if network is not None:
            raise BadValue(f"{path} holds its whole network, so it takes no network option.")
        policy = OnnxPolicy(OnnxModel(path, encoder), name, temperature, seed)
    elif (saved := open_checkpoint(path, encoder)).network == CARDS_NETWORK and network is None:
        policy = CardsPolicy(read_layers(saved), saved.setup, name, temperature, seed)
    else:
        if not find_spec("torch"):
            raise missing_extra("This checkpoint's network", "train")
        from hearts_env.policies.pytorch import load_checkpoint

        policy = load_checkpoint(path, encoder, network, temperature=temperature, seed=seed)
        policy.name = name
    policy.path = path.resolve()
    return policy


def check_is_file(path: Path) -> None:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no checkpoint at {path}.")
    if os.path.isdir(path):
        raise BadValue(f"{path} is a folder. Name a file, such as {path / 'policy.safetensors'}.")
