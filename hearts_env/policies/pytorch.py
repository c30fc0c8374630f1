"""A PyTorch network as a policy, and the checkpoint that holds it."""

import copy
import dataclasses
import itertools
import random
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from hearts_env.common.errors import BadValue
from hearts_env.common.files import FilePath, write_atomically
from hearts_env.common.printing import EXCERPT, escaped
from hearts_env.encoders import EncoderSpec
from hearts_env.engine.cards import HAND_SIZE
from hearts_env.game.game import Game
from hearts_env.game.view import View, Views
from hearts_env.networks import states
from hearts_env.networks.actors import NetworkSpec, Shape, make_network, shape_for
from hearts_env.networks.checkpoints import (
    CARDS_NETWORK,
    USERS_OWN,
    Checkpoint,
    TrainingSetup,
    open_checkpoint,
    reading_metadata,
)
from hearts_env.networks.export import export_failure, to_onnx
from hearts_env.networks.files import (
    MEMORY_VERSION,
    POLICY,
    USERS_OWN_VERSION,
    CheckpointError,
    shape_mismatch,
)
from hearts_env.networks.forward import pack_layers
from hearts_env.networks.onnx import OnnxModel
from hearts_env.networks.tensors import as_array, read_tensors, shapes_of, write_tensors
from hearts_env.policies.memory import StatesByKey
from hearts_env.policies.protocol import no_states
from hearts_env.policies.trained import CardsPolicy, OnnxPolicy, TrainedPolicy

SAME_SCORES = 0.01  # as a share of the largest; well above what another device's rounding does
NEAR_TIE = 1e-4  # likewise, between two cards
EXPORT_BATCHES, EXPORT_ROWS = 100, 24  # the positions on which an exported file is checked
EXPORT_STEPS = 10  # of those batches that a state lasts, before the two copies' rounding drifts


class _Detaching(TorchFunctionMode):
    """Lets `deepcopy` copy a layer's output, which a network may keep for its auxiliary loss."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **kwargs or {})


def copy_network(network: nn.Module) -> nn.Module:
    with _Detaching():
        return copy.deepcopy(network)


class NetworkPolicy(TrainedPolicy):
    """A checkpoint in PyTorch, as `load_checkpoint` gives it. It is a `ScoringPolicy`.

    Attributes:
        actor: The PyTorch module, in evaluation mode. The policy plays it as it is now.
    """

    def __init__(
        self,
        actor: nn.Module,
        shape: Shape,
        setup: TrainingSetup,
        temperature: float = 0,
        seed: int | None = 0,
    ) -> None:
        super().__init__(setup, type(actor).__name__, temperature, seed)
        self.actor, self.shape = actor, shape
        self.has_memory = states.is_recurrent(actor)

    @torch.no_grad()
    def run(self, observation: NDArray[Any], mask: NDArray[Any], *state: Any) -> Sequence[Any]:
        inputs = self.tensors(observation, mask)
        if not state:
            return [self.actor(*inputs).float().cpu().numpy()]
        parts = (torch.from_numpy(part).to(inputs[0].device) for part in state)
        return [*map(as_array, states.step(self.actor, *inputs, *parts))]

    @torch.no_grad()
    def first_state(self, n: int) -> Sequence[NDArray[Any]]:
        return [*map(as_array, states.initial_state(self.actor, n))]

    def tensors(self, observation: NDArray[Any], mask: NDArray[np.bool_]) -> tuple[Tensor, Tensor]:
        device = next(self.actor.parameters(), torch.empty(0)).device
        dtype = torch.float32 if observation.dtype.kind == "f" else None
        return torch.from_numpy(observation).to(device, dtype), torch.from_numpy(mask).to(device)

    def exact_scores(self, views: Views) -> NDArray[Any] | None:
        # A user's network may not work in double precision.
        if self.shape.network == USERS_OWN or self.has_memory:
            return super().exact_scores(views)
        observation, mask = self.tensors(*self.inputs(views))
        exact = self.snapshot().actor.double()
        return exact(observation.double(), mask).numpy(force=True)

    def snapshot(self) -> "NetworkPolicy":
        """A player whose network stays as this one's is now."""
        snapshot = copy.copy(self)
        snapshot._by_key = StatesByKey()
        snapshot.actor = copy_network(self.actor)
        return snapshot

    def fastest(self) -> TrainedPolicy:
        """The same player for as long as the weights stay as they are, compiled if that can be."""
        if self.shape.network != CARDS_NETWORK:
            return self
        weights = {name: each.numpy(force=True) for name, each in self.actor.state_dict().items()}
        layers = pack_layers(weights, self.shape.depth)
        compiled = CardsPolicy(layers, self.setup, self.name, self.temperature, self.seed)
        compiled.path = self.path
        return compiled

    def save(self, path: Path, training: dict[str, Any]) -> None:
        tensors = {name: each.clone() for name, each in self.actor.state_dict().items()}
        shape = dataclasses.asdict(self.shape)
        metadata = {"shape": shape, **self.setup.as_metadata(), "training": training}
        if self.shape.network == USERS_OWN:
            identity = {
                "class": type(self.actor).__name__,
                "scores": self.opening_scores().tolist(),
            }
            metadata |= {"format_version": USERS_OWN_VERSION, "network": identity}
        if self.has_memory:
            metadata["format_version"] = MEMORY_VERSION
        write_tensors(path, POLICY, tensors, metadata)

    def export(self, path: FilePath) -> None:
        """Write the network as an ONNX file, which plays with only the `onnx` extra.

        The network's `forward` must work under `torch.export`, which rules out an `if` on a
        tensor's values. Export is tested with PyTorch 2.13, and fails on 2.6 to 2.9. Before the
        file is put in place, it must choose the same cards as the network in 2,400 positions, near
        ties aside. Your own encoder is not part of the file, so give it again when you play.

        The graph takes `observation`, the encoder's `(n, ...)` rows, in `float32` if they are
        floats, and `action_mask`, which is `(n, 52)` bool. It gives `scores`, which is `(n, 52)`
        `float32` with the lowest possible value for an illegal card. A network with memory also
        takes `state_0`, `state_1` and so on, and gives `next_state_0` and the rest. Keep the old
        state where only one card is legal.

        The file has the metadata that `load_checkpoint` describes, less `shape`, `training` and
        `network`. With memory it adds `initial_state`, the `type` and the `values` of each tensor
        for one seat. A file that is cut, that this method did not write, or that keeps tensors in
        other files is refused when it is played. ONNX Runtime is run on one thread. It reports its
        use to Microsoft by default, so `ORT_DISABLE_TELEMETRY=1` is set before it is loaded, unless
        you have set that yourself.

        Args:
            path: The file to write, which must end in `.onnx`.

        Raises:
            ValueError: The network cannot be exported, or the file would choose other cards.
            FileNotFoundError: The file's folder does not exist.
        """
        path = Path(path)
        if path.suffix.lower() != ".onnx":
            raise BadValue(f"{path} must end in .onnx, so that it can be named as a policy.")
        if not path.parent.is_dir():
            raise FileNotFoundError(f"There is no folder {path.parent} for the ONNX file.")
        positions = _random_positions(self.setup)
        batches = [
            Views.of(itertools.islice(positions, EXPORT_ROWS)) for _ in range(EXPORT_BATCHES)
        ]
        observation, mask = self.tensors(*self.inputs(batches[0][:5]))
        parts = self.first_state(len(mask)) if self.has_memory else ()
        state = tuple(torch.tensor(part, device=mask.device) for part in parts)
        data = to_onnx(self.actor, observation, mask, state, self.setup)
        exported = OnnxPolicy(OnnxModel(path, self.encoder, data), str(path))
        for number, views in enumerate([*batches, batches[-1][:1]]):
            if number % EXPORT_STEPS == 0:
                ours, theirs = no_states(EXPORT_ROWS), no_states(EXPORT_ROWS)
            scores, legal = self.scores_from(views, ours[: len(views)]), views.action_mask == 1
            chosen = scores[np.arange(len(views)), exported.act_from(views, theirs[: len(views)])]
            loss = np.where(legal, scores, -np.inf).max(1) - chosen
            if not loss.max() <= NEAR_TIE * abs(scores[legal]).max():
                raise export_failure(
                    f"{path} was not written: in ONNX, {type(self.actor).__name__} chooses other "
                    "cards.",
                    "Is it random, or does it depend on anything but its inputs?",
                )
        write_atomically(path, data)

    def opening_scores(self) -> NDArray[Any]:
        """For one fixed hand. They tell apart two classes whose tensors look alike."""
        views = Views.of([Game(self.rules, self.episode, seed=0, direction="left").view()])
        with torch.random.fork_rng(devices=[]):
            return self.scores_from(views, no_states(1))[views.action_mask == 1]


def _random_positions(setup: TrainingSetup) -> Iterator[View]:
    """An endless supply of those that offer a choice."""
    generator = random.Random(0)
    for seed in itertools.count():
        game = Game(setup.rules, setup.episode, seed=seed)
        while not game.over:
            if len(legal := game.legal_cards()) > 1:
                yield game.view()
            game.play(generator.choice(legal))


def load_checkpoint(
    path: FilePath,
    encoder: EncoderSpec | None = None,
    network: NetworkSpec | None = None,
    *,
    temperature: float = 0,
    seed: int | None = 0,
) -> NetworkPolicy:
    """Load a `policy.safetensors` into PyTorch.

    To play a checkpoint, its path is enough. One of the `cards` network plays in the core install,
    and any other needs the `train` extra. A network that was trained on single hands is shown no
    match scores, and one that was trained on matches plays a single hand as the first of a match.
    Under other rules than its own it warns once, and names those that differ. A network on
    `cards-v1` does not warn of its passes in another order, of a lower target, or of any target if
    its own was 100 or more.

    A checkpoint holds tensors and no code, and no name in it is ever imported. Everything in the
    module's `state_dict()` is saved, so buffers and shared parameters survive, and a bf16 tensor is
    stored exactly as `float32`. The file has one JSON object under the metadata key `hearts_env`,
    and later releases will keep loading every version of it:

    - `format_version` is 3 for a network with memory, 2 for any other of your own, and otherwise 1.
    - `kind` is `policy`.
    - `encoder`, `rules` and `episode` say what the network reads and was trained for. Your own
      encoder is `custom`. A `cards` network whose file says `compact-v0` reads `cards-v0`.
    - `other_rules` lists the other rules that the run played, if it had a mix.
    - `shape` has the network's name, or `custom`, with its width and depth.
    - `training` has the run's settings.
    - `network` has the name of your own class, and its scores for one fixed hand. A class that
      scores that hand differently is refused if it has another name, and draws a warning if it has
      the same.

    Args:
        path: The checkpoint.
        encoder: Your own encoder, if the network was trained with one.
        network: Your own network's class, if it is not one of ours.
        temperature: Above 0, cards are drawn, as `ScoringPolicy` describes.
        seed: Decides those draws.

    Returns:
        A `NetworkPolicy`, whose `actor` is the module.

    Raises:
        ValueError: The file is cut, foreign or from a newer release, or your class's tensors have
            other names or shapes. The message gives the reason.

    Examples:
        >>> from importlib.resources import files
        >>> from hearts_baselines.policy import load_checkpoint
        >>> policy = load_checkpoint(files("hearts_env") / "networks/weights/expert-v0.safetensors")
        >>> policy.actor.training, policy.encoder.name
        (False, 'cards-v0')
    """
    checkpoint = open_checkpoint(Path(path), encoder)
    shape = _read_shape(checkpoint)
    is_users = shape.network == USERS_OWN
    actor = (_make_users_network if is_users else _load_built_in)(checkpoint, shape, network)
    policy = NetworkPolicy(actor, shape, checkpoint.setup, temperature, seed)
    policy.name = str(checkpoint.path)
    policy.path = checkpoint.path.resolve()
    if is_users:
        _load_users_weights(checkpoint, policy)
    return policy


def _read_shape(checkpoint: Checkpoint) -> Shape:
    path, encoder = checkpoint.path, checkpoint.setup.encoder
    with reading_metadata(path):
        shape = Shape(**checkpoint.metadata["shape"])
    try:
        needed = shape_for(shape.network, shape.width, shape.depth, encoder)
    except ValueError as error:
        raise CheckpointError(path, f"its network does not fit its encoder ({error})") from None
    if needed != shape:
        reason = f"its network, which reads {shape.inputs} numbers, does not fit {encoder.space}"
        raise CheckpointError(path, reason)
    return shape


def _load_built_in(checkpoint: Checkpoint, shape: Shape, network: NetworkSpec | None) -> nn.Module:
    path, space = checkpoint.path, checkpoint.setup.encoder.space
    if network not in (None, shape.network):
        raise CheckpointError(path, f"it holds the built-in {shape.network} network, not your own")
    with torch.device("meta"):  # allocates nothing until the file is known to fit the shape
        actor = make_network(shape.network, space, shape.width, shape.depth)
    weights = read_tensors(path, checkpoint.shapes, actor.state_dict(), finite=True)
    actor.load_state_dict(weights, assign=True)
    return actor.float()


def _read_identity(checkpoint: Checkpoint) -> tuple[str, NDArray[Any]]:
    """The name of the class that was trained, only ever shown, and its opening scores."""
    with reading_metadata(checkpoint.path):
        identity = checkpoint.metadata["network"]
        return escaped(identity["class"], EXCERPT), np.array(identity["scores"], float).reshape(
            HAND_SIZE
        )


def _make_users_network(
    checkpoint: Checkpoint, shape: Shape, network: NetworkSpec | None
) -> nn.Module:
    if network is None:
        raise CheckpointError(
            checkpoint.path,
            f"it holds your own network, {_read_identity(checkpoint)[0]}, whose class must be "
            f"given again, as in {checkpoint.path}:network=module:Class",
        )
    with torch.random.fork_rng(devices=[]):
        return make_network(network, checkpoint.setup.encoder.space, shape.width, shape.depth)


def _load_users_weights(checkpoint: Checkpoint, policy: NetworkPolicy) -> None:
    path, shapes = checkpoint.path, checkpoint.shapes
    trained, saved_scores = _read_identity(checkpoint)
    given = type(policy.actor).__name__

    def refusal(reason: str) -> CheckpointError:
        return CheckpointError(
            path, f"it was trained as {trained}, and does not fit {given}: {reason}"
        )

    try:
        policy.opening_scores()  # lazy layers make their weights now
    except Exception as error:
        inputs = "observation, action_mask" + ", state" * policy.has_memory
        raise refusal(
            f"forward({inputs}) was expected to give (n, 52) scores, and failed "
            f"({type(error).__name__}: {error})"
        ) from error
    # The module given may be one that the user, or another policy, goes on using.
    actor = policy.actor = policy.snapshot().actor
    ours = actor.state_dict()
    if spare := shapes.keys() - ours.keys():
        name = min(spare)
        raise refusal(f"a tensor {escaped(name, EXCERPT)} of shape {shapes[name]} was expected")
    if reason := shape_mismatch(shapes, shapes_of(ours)):
        raise refusal(reason)
    saved = read_tensors(path, shapes, ours)
    actor.load_state_dict(saved)
    for name, parameter in actor.named_parameters(remove_duplicate=False):
        if not parameter.isfinite().all():
            raise CheckpointError(path, f"{name} holds infinity")
        if name in saved and not torch.equal(parameter.cpu(), saved[name].to(parameter.dtype)):
            raise refusal(f"{name} was not expected to be shared with another layer")
    margin = SAME_SCORES * abs(saved_scores).max()
    if not np.allclose(policy.opening_scores(), saved_scores, 0, margin):
        if given != trained:
            raise refusal("the tensors are alike, but the two score cards differently")
        warnings.warn(
            f"{given} does not score cards as it did when {path} was saved. Has its code or its "
            "encoder changed, or does it keep something outside its state_dict()?",
            stacklevel=3,
        )
    actor.load_state_dict(saved)  # in case a forward pass moves its buffers
