"""Tables on a PyTorch device. PyTorch is imported only once a device is asked for."""

from typing import Any

from hearts_env.common.errors import BadValue
from hearts_env.envs.settings import Settings
from hearts_env.envs.simulator.simulator import EnvSimulator

KERNEL_LABEL = "the simulator"


class UnsupportedOnDevice(BadValue):
    """The `ValueError` for what cannot run on a device. Use `device=None` for it.

    That is your own encoder, a policy in Python, a search, an ONNX file, a network with memory, or
    a pool inside a pool. The class is in `hearts_env.envs.device`.
    """


def make_simulator(n: int, settings: Settings, device: Any, steps_held: int = 2) -> Any:
    """An `EnvSimulator`, or for a device a `DeviceSimulator`, which has the same methods."""
    if device is None:
        return EnvSimulator(n, settings, steps_held)
    from hearts_env.envs.device.backends import backend_for
    from hearts_env.envs.device.simulator import DeviceSimulator

    return DeviceSimulator(n, settings, backend_for(device, settings.threads))
