"""Encoders turn a batch of views into an array. This module finds one by name."""

from typing import Any, Protocol, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.encoders import compact, history, tokens
from hearts_env.encoders.kernels import encode_views
from hearts_env.encoders.layout import Part, record_of, slices_of
from hearts_env.errors import unknown
from hearts_env.names import import_attribute, names_attribute


class Encoder(Protocol):
    """Anything with a `space` that maps `views` to an array with one row a view."""

    @property
    def space(self) -> spaces.Box: ...

    def __call__(self, views: Any) -> NDArray[Any]: ...


EncoderSpec: TypeAlias = str | Encoder

_BUILT_IN: dict[str, tuple[tuple[Part, ...], Any, int, int]] = {
    "compact": (compact.PARTS, np.float32, -1, 1),
    "history": (history.PARTS, np.float32, -1, 1),
    "tokens": (tokens.PARTS, np.int64, 0, tokens.VOCABULARY - 1),
}


class BuiltInEncoder:
    """A compiled encoder. `slices` maps the name of each part to its columns."""

    def __init__(self, name: str) -> None:
        self.parts, element, low, high = _BUILT_IN[name]
        self.name = f"{name}-v0"
        self.slices = slices_of(self.parts)
        self.layout = np.empty(0, record_of(self.parts, element))
        size = self.layout.itemsize // np.dtype(element).itemsize
        self._space = spaces.Box(low, high, (size,), element)

    @property
    def space(self) -> spaces.Box:
        """Read-only, since it sizes the arrays that kernels fill."""
        return self._space

    def __call__(self, views: Any) -> NDArray[Any]:
        if not hasattr(views, "packed"):
            raise TypeError(
                "An encoder takes a batch of views. Make one with Views.of([view, ...])."
            )
        out = np.empty((len(views), *self.space.shape), self.space.dtype)
        encode_views(views.packed, self.layout, out)
        return out


class CheckedEncoder:
    """A user's encoder, held to its own space on every call."""

    def __init__(self, encoder: Any) -> None:
        self.label = getattr(encoder, "__name__", type(encoder).__name__)
        self.space = getattr(encoder, "space", None)
        self._encode: Any = encoder if callable(encoder) else getattr(encoder, "encode", None)
        if not isinstance(self.space, spaces.Box) or not callable(self._encode):
            raise TypeError(
                f"{self.label} is not an encoder: it needs a `space` that is a "
                "gymnasium.spaces.Box, and to be callable with a batch of views."
            )

    def __call__(self, views: Any) -> NDArray[Any]:
        space: Any = self.space
        given = np.asarray(self._encode(views))
        shape = (len(views), *space.shape)
        if given.shape != shape:
            raise self._misfit(f"shape {given.shape} where {shape} was expected")
        if not np.can_cast(given.dtype, space.dtype, "same_kind"):
            raise self._misfit(f"{given.dtype} values where {space.dtype} was expected")
        encoded = given.astype(space.dtype)  # a copy, in case the encoder reuses its buffer
        exact = encoded if encoded.dtype.kind == "f" else given  # narrowed integers wrap round
        inside = (exact >= space.low) & (exact <= space.high)
        if not inside.all():
            raise self._misfit(f"the value {given[~inside][0]}, which is out of bounds")
        return encoded

    def _misfit(self, what: str) -> ValueError:
        return ValueError(f"The encoder {self.label} returned {what}. Its space is {self.space}.")


def make_encoder(encoder: EncoderSpec) -> Any:
    """Look up `"compact"`, `"history"`, `"tokens"` or `"module:attribute"`, or check your own."""
    if isinstance(encoder, str):
        if (name := encoder.removesuffix("-v0")) in _BUILT_IN:
            return BuiltInEncoder(name)
        if not names_attribute(encoder):
            raise ValueError(unknown("encoder", encoder, [*_BUILT_IN, "module:attribute"]))
        encoder = import_attribute(encoder)
    if isinstance(encoder, BuiltInEncoder | CheckedEncoder):
        return encoder
    return CheckedEncoder(encoder() if isinstance(encoder, type) else encoder)
