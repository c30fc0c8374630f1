"""Encoders turn a batch of views into an array. This module finds one by name."""

from collections.abc import Iterable, Iterator
from typing import Any, Protocol, TypeAlias

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, accepts, instance_of, unknown
from hearts_env.common.names import bare, import_attribute, names_attribute, with_version
from hearts_env.compiler.background import Job, job_for
from hearts_env.compiler.dispatch import layout_for
from hearts_env.encoders import cards, cards_v1, compact, history, planes, tokens
from hearts_env.encoders.kernels import encode_views
from hearts_env.encoders.layout import Part, record_of, size_of, slices_of
from hearts_env.engine.state import VIEW
from hearts_env.game.view import Views

KERNEL_LABEL = "the encoders"


class Encoder(Protocol):
    """Anything with a `space` that maps `views` to an array with one row a view."""

    @property
    def space(self) -> spaces.Box: ...

    def __call__(self, views: Views) -> NDArray[Any]: ...


EncoderSpec: TypeAlias = str | Encoder


class Encoding:
    """What every encoder of one name shares."""

    def __init__(
        self, name: str, parts: tuple[Part, ...], write: Any, element: Any, low: float, high: Any
    ) -> None:
        self.name, self.parts, self.element, self.bounds = name, parts, element, (low, high)
        self.layout = layout_for(write, record_of(parts, element))
        self.slices, self.size = slices_of(parts), size_of(parts)


ENCODERS = {
    each.name: each
    for each in (
        Encoding("compact-v0", compact.PARTS, compact.write_compact, np.float32, -1, 1),
        Encoding("history-v0", history.PARTS, history.write_history, np.float32, -1, 1),
        Encoding("tokens-v0", tokens.PARTS, tokens.write_tokens, np.int64, *tokens.BOUNDS),
        Encoding("cards-v0", cards.PARTS, cards.write_cards, np.float32, *cards.BOUNDS),
        Encoding("cards-v1", cards_v1.PARTS, cards_v1.write_cards, np.float32, *cards.BOUNDS),
        Encoding("planes-v0", planes.PARTS, planes.write_planes, np.uint8, 0, planes.HIGHEST),
    )
}


class BuiltInEncoder:
    """A compiled encoder, as `make_encoder` gives for a built-in name. Call it with `Views`.

    Attributes:
        name: Its name with its version, such as `"compact-v0"`.
        slices: A dict from the name of each part of its layout to that part's columns.
    """

    def __init__(self, name: str) -> None:
        self.name = with_version(name)
        self._encoding = encoding = ENCODERS[self.name]
        self.parts, self.slices = encoding.parts, encoding.slices.copy()
        self.layout = encoding.layout
        self._space: spaces.Box | None = None

    @property
    def space(self) -> spaces.Box:
        """The `gymnasium.spaces.Box` of one row. It is read-only, since kernels trust its size."""
        if self._space is None:
            encoding = self._encoding
            self._space = spaces.Box(*encoding.bounds, (encoding.size,), encoding.element)
        return self._space

    def __call__(self, views: Views) -> NDArray[Any]:
        if not isinstance(views, Views):
            raise BadType("An encoder takes a batch of views. Make one with Views.of([view, ...]).")
        out = np.empty((len(views), self._encoding.size), self._encoding.element)
        encode_views(views.packed, self.layout, out)
        return out

    def __reduce__(self) -> tuple[Any, ...]:
        return BuiltInEncoder, (self.name,)


class CheckedEncoder:
    """A user's encoder, held to its own space on every call."""

    def __init__(self, encoder: Any) -> None:
        self.label = getattr(encoder, "__name__", type(encoder).__name__)
        self.space = getattr(encoder, "space", None)
        self._encode: Any = encoder if callable(encoder) else getattr(encoder, "encode", None)
        if not isinstance(self.space, spaces.Box) or not accepts(self._encode, 1):
            raise BadType(
                f"{self.label} is not an encoder: it needs a `space` that is a "
                "gymnasium.spaces.Box, and to be callable with a batch of views."
            )

    def __call__(self, views: Views) -> NDArray[Any]:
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

    def _misfit(self, what: str) -> BadValue:
        return BadValue(f"The encoder {self.label} returned {what}. Its space is {self.space}.")


def make_encoder(encoder: EncoderSpec) -> Any:
    """Find a built-in encoder by its name, or check one of your own.

    An encoder turns views into an array, so it can show only what a seat may know. The built-in
    ones are `compact`, `planes`, `history`, `tokens`, `cards` and `cards-v1`. Their seats are
    relative to the viewer, in the order itself, left, across and right. A plane of 52 has a 1 at
    each card's number. A bare name always means its `-v0`, because trained networks depend on their
    inputs.

    Your own encoder is any object that has a `space`, a `gymnasium.spaces.Box`, and that maps
    `Views` to an array with a row for each view, by being called or else by its `encode` method. An
    environment tries it once when it is made, and checks every output against the space. It is also
    given views that are off turn or of a finished game, whose `legal` is empty. For speed, build on
    `Views.encode` and `Views.action_mask`.

    Args:
        encoder: A built-in name, your own encoder or its class, or `"module:attribute"` for either.

    Returns:
        An encoder, which has a `space` and maps `Views` to a fresh array of shape
        `(n, *space.shape)`. A built-in name gives a `BuiltInEncoder`.

    Raises:
        ValueError: The name is unknown, or cannot be imported.
        TypeError: The object is not an encoder.

    Examples:
        >>> from hearts_env import Game, Views, make_encoder
        >>> encoder = make_encoder("compact")
        >>> observations = encoder(Views.of(Game(seed=0).view()))
        >>> int(observations[0, encoder.slices["hand"]].sum())
        13
    """
    if isinstance(encoder, str):
        if with_version(encoder) in ENCODERS:
            return BuiltInEncoder(encoder)
        if not names_attribute(encoder):
            choices = [*map(bare, ENCODERS), "module:attribute"]
            raise BadValue(unknown("encoder", encoder, choices))
        encoder = import_attribute(encoder)
    if isinstance(encoder, BuiltInEncoder | CheckedEncoder):
        return encoder
    return CheckedEncoder(instance_of(encoder))


def encoding_jobs(encoders: Iterable[Any]) -> Iterator[Job]:
    """The kernels of the built-in encoders among these."""
    for encoder in encoders:
        if isinstance(encoder, BuiltInEncoder):
            out = np.empty((0, 0), encoder.space.dtype)
            yield job_for(encode_views, (np.empty(0, VIEW), encoder.layout, out))


def encode(views: Views, encoder: EncoderSpec) -> NDArray[Any]:
    return make_encoder(encoder)(views)
