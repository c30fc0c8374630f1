"""Making a policy of a trained model, shared by every adapter."""

import contextlib
import functools
import inspect
import operator
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, true_or_false
from hearts_env.encoders import EncoderSpec, make_encoder
from hearts_env.game.game import Game
from hearts_env.game.view import Views
from hearts_env.networks import states
from hearts_env.policies import Policy
from hearts_env.policies.memory import NetworkScorer
from hearts_env.policies.protocol import name_of, no_states

# From a model, observations and their boolean masks to (n, 52) scores. A closure would not pickle.
Scorer = Callable[[Any, NDArray[Any], NDArray[np.bool_]], Any]

PADDED_SIZES = (16, 128, 1024)  # and then powers of two


def as_policy(
    network: Callable[..., Any],
    encoder: EncoderSpec = "compact",
    *,
    temperature: float = 0,
    seed: int | None = 0,
    name: str | None = None,
    pad: bool | None = None,
) -> Policy:
    """Make a policy of any network that maps a batch of observations to 52 scores each.

    A PyTorch module, TorchScript or a `torch.export` program is given tensors on its own device,
    with dropout and gradients off. A program that was exported for one batch size gets batches of
    that size. Any other function or object is given NumPy arrays, and may return an array or a
    tensor. Either kind also gets the `(n, 52)` boolean mask if it needs a second argument, or names
    one `action_mask`. One with `initial_state` has memory, as `NetworkScorer` describes.

    The policy follows the network as it trains. `copy.deepcopy(policy)` is a snapshot that does
    not, unless the network is a plain function, which Python never copies.

    Args:
        network: Maps observations of shape `(n, *space.shape)` to scores of shape `(n, 52)`.
        encoder: The encoder that it was trained with.
        temperature: At 0 it plays its best legal card. Above 0 it draws from the softmax of the
            scores divided by this. At 1 an actor plays as it did in training, while Q-values need a
            far lower one.
        seed: Decides those draws.
        name: What results and pools call the policy. By default it is the network's name or class.
        pad: Whether to fill each batch with repeated rows up to 16, 128 or 1,024, or beyond that up
            to a power of two, so that a jitted network is traced only a few times. The cards chosen
            stay the same, provided that no row's scores depend on the others. By default it is done
            for a network that returns JAX arrays.

    Returns:
        A `ScoringPolicy`.

    Raises:
        ValueError: The network does not fit the encoder. It is tried at once, and the message gives
            both shapes.
        TypeError: The network cannot be called.

    Examples:
        >>> import numpy as np
        >>> from hearts_env import Game
        >>> from hearts_env.integrations import as_policy
        >>> weights = np.random.default_rng(0).normal(size=(512, 52))
        >>> policy = as_policy(lambda observations: observations @ weights, "compact")
        >>> policy.probabilities([Game(seed=0).view()]).shape
        (1, 52)
    """
    if _is_torch(network, "export.ExportedProgram"):
        network = network.module()  # type: ignore[attr-defined]
    if not callable(network):
        raise BadType(f"{network!r:.60} is not a network: it cannot be called.")
    name, pad = name or name_of(network), None if pad is None else true_or_false("pad", pad)
    if states.is_recurrent(network):
        return _RecurrentPolicy(network, states.step, encoder, name, temperature, seed, pad=pad)
    score = functools.partial(_call, inputs=1 + _takes_masks(network))
    if rows := _fixed_batch_size(network):
        score = functools.partial(_call_in_batches, score, rows)
    return ModelPolicy(network, score, encoder, name, temperature, seed, pad=pad)


def _call(network: Any, *arrays: NDArray[Any], inputs: int) -> Any:
    return network(*_given_to(network, arrays[:inputs]))


def _call_in_batches(score: Scorer, rows: int, network: Any, observation: Any, mask: Any) -> Any:
    n = len(mask)
    batches = np.resize(np.arange(n), (-(-n // rows), rows))  # the last is filled with repeats
    parts = [score(network, observation[batch], mask[batch]) for batch in batches]
    return sys.modules["torch"].cat(parts)[:n]


def _takes_masks(network: Any) -> bool:
    """Whether it needs a second argument, or has an optional one named `action_mask`."""
    call = network.forward if _is_torch(network) else network
    if hasattr(call, "schema"):  # TorchScript, whose arguments begin with `self`
        seconds = [(each.name, each.has_default_value()) for each in call.schema.arguments[2:3]]
    else:
        try:
            rest = list(inspect.signature(call).parameters.values())[1:2]
        except ValueError:  # a compiled function
            return False
        positional = [each for each in rest if each.kind <= each.POSITIONAL_OR_KEYWORD]
        seconds = [(each.name, each.default is not each.empty) for each in positional]
    return any(name == "action_mask" or not optional for name, optional in seconds)


def _fixed_batch_size(network: Any) -> int | None:
    """Unless told otherwise, `torch.export` fixes the batch size at that of its example."""
    if not _is_torch(network, "fx.GraphModule"):
        return None
    example = next(iter(network.graph.find_nodes(op="placeholder"))).meta.get("val")
    return example.shape[0] if example is not None and isinstance(example.shape[0], int) else None


def not_a_model(wanted: str, given: object) -> BadType:
    """What an adapter's `as_policy` says of something from outside its library."""
    advice = " For a plain module or function, use hearts_env.integrations.as_policy."
    return BadType(f"Expected {wanted}, not {type(given).__name__}.{advice * callable(given)}")


class ModelPolicy(NetworkScorer):
    """Plays `model` as it is now, so one policy can follow a model through its training.

    `space` is the observation space that the model was built for, if its library records one. With
    `pad=None`, the model's first output decides whether its batches are padded.
    """

    def __init__(
        self,
        model: Any,
        score: Scorer,
        encoder: EncoderSpec,
        name: str,
        temperature: float,
        seed: int | None,
        space: spaces.Space | None = None,
        pad: bool | None = False,
    ) -> None:
        super().__init__(name, temperature, seed)
        self._pad = pad
        self._model, self._score, self.encoder = model, score, make_encoder(encoder)
        self._check_fit(space["observation"] if isinstance(space, spaces.Dict) else space)

    def inputs(self, views: Views) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        return self.encoder(views), views.action_mask.astype(np.bool_)

    def run(self, observation: NDArray[Any], mask: NDArray[Any], *state: Any) -> Sequence[Any]:
        inputs, n = [observation, mask, *state], len(mask)
        if self._pad and n:
            rows = np.arange(_padded_size(n)) % n  # real rows, so that the network meets no NaN
            inputs = [each[rows] for each in inputs]
        with _evaluating(self._model):
            outputs = [*map(_from_torch, self._outputs(*inputs))]
        if self._pad is None:
            self._pad = _is_jax(outputs[0])
        return [_first_rows(each, n, len(inputs[0])) for each in outputs]

    def _outputs(self, *inputs: NDArray[Any]) -> Sequence[Any]:
        return [self._score(self._model, *inputs)]

    def _check_fit(self, space: spaces.Space | None) -> None:
        given = self.encoder.space.shape
        if space is not None and space.shape != given:
            raise self._wrong_shape(space.shape)
        views = Views.of([Game(seed=0).view()])
        try:
            scores = self.scores_from(views, no_states(1))
        except (RuntimeError, ValueError, IndexError, AssertionError) as error:
            if (wanted := _first_layer_shape(self._model)) not in (None, given):
                raise self._wrong_shape(wanted) from error
            raise BadValue(
                f"{self.name} failed on observations of shape {given}: {error}"
            ) from error
        self._pick(views, scores)

    def _wrong_shape(self, wanted: tuple[int, ...] | None) -> BadValue:
        return BadValue(
            f"{self.name} takes observations of shape {wanted}, but the encoder gives "
            f"{self.encoder.space.shape}. Pass the encoder that it was trained with, as encoder=."
        )


class _RecurrentPolicy(ModelPolicy):
    has_memory = True

    def _outputs(self, *inputs: NDArray[Any]) -> Sequence[Any]:
        return self._score(self._model, *_given_to(self._model, inputs))  # type: ignore[call-arg]

    def first_state(self, n: int) -> Sequence[NDArray[Any]]:
        size = _padded_size(n) if self._pad else n
        with _evaluating(self._model):
            parts = states.initial_state(self._model, size)
        return [_first_rows(_from_torch(part), n, size) for part in parts]


def _padded_size(n: int) -> int:
    return next((size for size in PADDED_SIZES if size >= n), 1 << (n - 1).bit_length())


def _first_rows(output: Any, n: int, size: int) -> Any:
    """Drop the padding in NumPy, since JAX would compile a slice for each `n`."""
    if isinstance(output, tuple | dict) or np.shape(output)[:1] != (size,):
        return output  # whole, for the error that describes it
    return np.asarray(output)[:n]


def _is_jax(output: Any) -> bool:
    jax = sys.modules.get("jax")
    return jax is not None and isinstance(output, jax.Array)


def _given_to(network: Any, arrays: Sequence[NDArray[Any]]) -> Sequence[Any]:
    return [tensor_for(network, each) for each in arrays] if _is_torch(network) else arrays


def _from_torch(values: Any) -> Any:
    if not _is_torch(values, "Tensor"):
        return values
    from hearts_env.networks.tensors import as_array  # which imports PyTorch

    return as_array(values)


def tensor_for(module: Any, array: Any) -> Any:
    """`array` on the module's device and, if it holds floats, at the module's precision."""
    tensor = sys.modules["torch"].as_tensor(array)
    if (weight := next(module.parameters(), None)) is None:
        return tensor
    return tensor.to(weight) if tensor.is_floating_point() else tensor.to(weight.device)


def _is_torch(thing: Any, kind: str = "nn.Module") -> bool:
    torch = sys.modules.get("torch")  # whoever has such a thing has imported it
    return torch is not None and isinstance(thing, operator.attrgetter(kind)(torch))


def _first_layer_shape(model: Any) -> tuple[int, ...] | None:
    layers = model.modules() if _is_torch(model) else ()
    return next(((layer.in_features,) for layer in layers if hasattr(layer, "in_features")), None)


@contextlib.contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """No gradients and no dropout. Each layer goes back to the mode that it was in."""
    if not _is_torch(model):
        yield
        return
    # An exported module refuses `eval()`, and a frozen one has no mode.
    training = [layer for layer in model.modules() if getattr(layer, "training", False)]
    for layer in training:
        layer.training = False
    try:
        with sys.modules["torch"].no_grad():
            yield
    finally:
        for layer in training:
            layer.training = True
