"""A method is a `train` function. Its first parameter's annotation is its class of settings."""

import importlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from hearts_baselines.config import Config
from hearts_baselines.stored import METHODS
from hearts_env.common.errors import BadType, BadValue, unknown
from hearts_env.common.names import import_attribute, names_attribute

Train = Callable[..., Path]


def find_method(name: object) -> tuple[Train, type[Config]]:
    """Never pass a `module:train` that was read from a file."""
    if name in METHODS:
        train = importlib.import_module(f"hearts_baselines.{name}").train
    elif isinstance(name, str) and names_attribute(name):
        train = import_attribute(name)
    else:
        raise BadValue(unknown("method", name, [*METHODS, "module:train"]))
    if not (settings := config_class(train)):
        raise BadType(
            f"{name} must be a function whose first parameter is annotated with its Config, as in "
            "train(config: MyConfig, out, *, resume, overwrite)."
        )
    return train, settings


def config_class(train: Any) -> type[Config] | None:
    try:
        first, *_ = inspect.signature(train, eval_str=True).parameters.values()
    except (NameError, TypeError, ValueError):
        return None
    is_config = inspect.isclass(first.annotation) and issubclass(first.annotation, Config)
    return first.annotation if is_config else None


def method_name(train: Train) -> str:
    """What `--method` would be given. It comes from where `train` is, so a copy has its own."""
    module = train.__module__ or "__main__"  # code that was given to `exec` may have none
    if module.startswith("hearts_baselines."):
        return module.removeprefix("hearts_baselines.")
    if module in ("__main__", "__mp_main__"):
        module = Path(getattr(sys.modules[module], "__file__", module)).stem
    return f"{module}:{train.__qualname__}"
