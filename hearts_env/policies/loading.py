"""From a file of trained weights to the policy that can play it."""

import os
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from hearts_env.common.errors import BadValue, missing_extra
from hearts_env.networks.checkpoints import CARDS_NETWORK, open_checkpoint
from hearts_env.networks.forward import read_layers
from hearts_env.networks.onnx import OnnxModel
from hearts_env.policies.trained import CardsPolicy, OnnxPolicy, TrainedPolicy

PLUG_INS = "hearts_env.policies"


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
        policy = CardsPolicy(read_layers(saved), saved.setting, name, temperature, seed)
    else:
        policy = load_with_pytorch(
            "This checkpoint's network", path, encoder, network, temperature=temperature, seed=seed
        )
        policy.name = name
    policy.path = path.resolve()
    return policy


def check_is_file(path: Path) -> None:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no checkpoint at {path}.")
    if os.path.isdir(path):
        raise BadValue(f"{path} is a folder. Name a file, such as {path / 'policy.safetensors'}.")


def load_with_pytorch(feature: str, *arguments: Any, **keywords: Any) -> Any:
    """Call `hearts_baselines.policy.load_checkpoint`, which plugs in."""
    try:
        load = entry_points(group=PLUG_INS)["checkpoint"].load()
    except (KeyError, ModuleNotFoundError) as error:
        raise missing_extra(feature, "train") from error
    return load(*arguments, **keywords)
