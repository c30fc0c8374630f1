"""Tables on a PyTorch device. PyTorch is imported only once a device is asked for."""

from typing import Any

from hearts_env.common.errors import BadValue
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator.simulator import EnvSimulator

KERNEL_LABEL = "the simulator"


class UnsupportedOnDevice(BadValue):
    """What was asked for cannot run on a device. NumPy's tables, with `device=None`, can run it."""


def make_simulator(n: int, settings: Settings, device: Any, steps_held: int = 2) -> Any:
    """An `EnvSimulator`, or for a device a `DeviceSimulator`, which has the same methods."""
    if device is None:
        return EnvSimulator(n, settings, steps_held)
    from hearts_env.envs.device.backends import backend_for
    from hearts_env.envs.device.simulator import DeviceSimulator

    return DeviceSimulator(n, settings, backend_for(device, settings.threads))
