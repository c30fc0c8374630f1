"""The way back from a trained model to a policy, shared by every adapter."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.engine.cards import CARDS
from hearts_env.game import Game
from hearts_env.policies import Policy, on_turn
from hearts_env.view import View, Views

# From observations and their boolean masks to (n, 52) scores.
Scorer = Callable[[NDArray[Any], NDArray[np.bool_]], Any]


def as_policy(network: Callable[[Any], Any], encoder: EncoderSpec = "compact") -> Policy:
    """A policy that plays the legal card that `network` scores highest.

    `network` maps a batch of observations to (n, 52) scores. A PyTorch module is given a tensor
    on its own device, and anything else a NumPy array.
    """
    if not callable(network):
        raise TypeError(f"{network!r:.60} is not a network: it cannot be called.")

    def score(observation: NDArray[Any], mask: NDArray[np.bool_]) -> Any:
        return network(tensor_for(network, observation) if _is_torch(network) else observation)

    return ModelPolicy(network, score, encoder)


class ModelPolicy(Policy):
    """Plays `model` as it is now, so one policy can follow a model through its training.

    `space` is the observation space that the model was built for, if its library records one.
    """

    def __init__(
        self,
        model: Any,
        score: Scorer,
        encoder: EncoderSpec,
        space: spaces.Space | None = None,
        name: str | None = None,
    ) -> None:
        self.name = name or str(getattr(model, "__name__", type(model).__name__))
        self._model, self._score, self._encoder = model, score, make_encoder(encoder)
        self._check_fit(space["observation"] if isinstance(space, spaces.Dict) else space)

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        batch = on_turn(views)
        if not batch:
            return np.zeros(0, np.int64)
        legal = batch.action_mask.astype(np.bool_)
        scores = self._checked(self._run(self._encoder(batch), legal), legal)
        # The floor keeps a legal card that scores -inf ahead of the illegal ones.
        return np.where(legal, np.maximum(scores, np.finfo(float).min), -np.inf).argmax(axis=1)

    def _run(self, observation: NDArray[Any], legal: NDArray[np.bool_]) -> Any:
        with _evaluating(self._model):
            return self._score(observation, legal)

    def _checked(self, scores: Any, legal: NDArray[np.bool_]) -> NDArray[np.float64]:
        if isinstance(scores, tuple | dict):
            raise ValueError(f"{self.name} must return the cards' scores alone, in one array.")
        scores = np.asarray(scores.cpu().double() if hasattr(scores, "cpu") else scores, float)
        if scores.shape != legal.shape:
            raise ValueError(
                f"{self.name} returned shape {scores.shape} where {legal.shape} was expected: "
                f"a score for each of the {CARDS} cards."
            )
        if np.isnan(scores[legal]).any():
            raise ValueError(f"{self.name} scored a legal card as NaN. Has training diverged?")
        return scores

    def _check_fit(self, space: spaces.Space | None) -> None:
        given = self._encoder.space.shape
        if space is not None and space.shape != given:
            raise self._misfit(space.shape)
        views = Views.of([Game(seed=0).view()])
        observation, legal = self._encoder(views), views.action_mask.astype(np.bool_)
        try:
            scores = self._run(observation, legal)
        except (RuntimeError, ValueError, IndexError) as error:
            if (wanted := _first_layer_shape(self._model)) not in (None, given):
                raise self._misfit(wanted) from error
            raise ValueError(
                f"{self.name} failed on observations of shape {given}: {error}"
            ) from error
        self._checked(scores, legal)

    def _misfit(self, wanted: tuple[int, ...] | None) -> ValueError:
        return ValueError(
            f"{self.name} takes observations of shape {wanted}, but the encoder gives "
            f"{self._encoder.space.shape}. Pass the encoder that it was trained with, as encoder=."
        )


def tensor_for(module: Any, array: Any) -> Any:
    """`array` on the module's device and, if it holds floats, at the module's precision."""
    tensor = sys.modules["torch"].as_tensor(array)
    if (weight := next(module.parameters(), None)) is None:
        return tensor
    return tensor.to(weight) if tensor.is_floating_point() else tensor.to(weight.device)


def _is_torch(model: Any) -> bool:
    torch = sys.modules.get("torch")  # whoever has a module has imported it
    return torch is not None and isinstance(model, torch.nn.Module)


def _first_layer_shape(model: Any) -> tuple[int, ...] | None:
    layers = model.modules() if _is_torch(model) else ()
    return next(((layer.in_features,) for layer in layers if hasattr(layer, "in_features")), None)


@contextlib.contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """No gradients and no dropout. Each layer goes back to the mode that it was in."""
    if not _is_torch(model):
        yield
        return
    modes = [(layer, layer.training) for layer in model.modules()]
    model.eval()
    try:
        with sys.modules["torch"].no_grad():
            yield
    finally:
        for layer, training in modes:
            layer.training = training
