"""The work behind two methods that need a higher layer. `hearts_env/__init__.py` fills them in."""

from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

encode_views: Callable[..., NDArray[Any]]  # for `Views.encode`, which needs the encoders
play_out: Callable[..., None]  # for `Games.playout`, which needs policies and the simulator
