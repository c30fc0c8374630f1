"""What a checkpoint or an ONNX file says about the network that it holds."""

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hearts_env.common.errors import one_of
from hearts_env.common.names import with_version
from hearts_env.common.printing import EXCERPT, escaped
from hearts_env.encoders import ENCODERS, BuiltInEncoder, Encoder, EncoderSpec, make_encoder
from hearts_env.encoders.cards_layout import LAYOUTS
from hearts_env.engine.state import EPISODES
from hearts_env.game.rules import Rules
from hearts_env.networks.files import POLICY, CheckpointError, Shapes, read_header

USERS_OWN = "custom"  # stands in a file for the name of a user's encoder or network
CARDS_NETWORK = "cards"
# The cards network's first files name this encoder, from which the same inputs were worked out.
FIRST_CARDS_ENCODER = "compact-v0"


class TrainingSetup(NamedTuple):
    """What a network reads, and the game that it was trained for."""

    encoder: Encoder
    rules: Rules
    episode: str
    other_rules: tuple[Rules, ...] = ()  # those that were mixed into its training

    def as_metadata(self) -> dict[str, Any]:
        rules, *others = map(dataclasses.asdict, (self.rules, *self.other_rules))
        metadata = {"encoder": encoder_name(self.encoder), "rules": rules, "episode": self.episode}
        return metadata | ({"other_rules": others} if others else {})


class Checkpoint(NamedTuple):
    path: Path
    setup: TrainingSetup
    network: str
    metadata: dict[str, Any]
    shapes: Shapes


def shipped_weights(name: str) -> Path:
    return Path(__file__).with_name("weights") / f"{with_version(name)}.safetensors"


def encoder_name(encoder: Encoder) -> str:
    return encoder.name if isinstance(encoder, BuiltInEncoder) else USERS_OWN


def open_checkpoint(path: Path, encoder: EncoderSpec | None = None) -> Checkpoint:
    """Read and check a checkpoint's header. Its tensors are left on disk."""
    if path.suffix.lower() == ".onnx":
        raise CheckpointError(path, "an ONNX file can only be played, so give its checkpoint")
    metadata, shapes = read_header(path, POLICY)
    with reading_metadata(path):
        network, saved = metadata["shape"]["network"], metadata["encoder"]
    if network == CARDS_NETWORK and saved == FIRST_CARDS_ENCODER:
        metadata["encoder"] = "cards-v0"
        metadata["shape"]["inputs"] = ENCODERS["cards-v0"].size
    setup = read_setup(path, metadata, encoder)
    if network == CARDS_NETWORK and encoder_name(setup.encoder) not in LAYOUTS:
        raise CheckpointError(path, "the cards network reads the cards encoder only")
    return Checkpoint(path, setup, network, metadata, shapes)


def read_setup(path: Path, metadata: dict[str, Any], encoder: EncoderSpec | None) -> TrainingSetup:
    """`encoder` is the one that the user gave. A name from the file is never imported."""
    with reading_metadata(path):
        saved = one_of("encoder", metadata["encoder"], [*ENCODERS, USERS_OWN])
        rules = Rules(**metadata["rules"])
        others = tuple(Rules(**fields) for fields in metadata.get("other_rules", ()))
        episode = one_of("episode", metadata["episode"], EPISODES)
    if encoder is None and saved == USERS_OWN:
        raise CheckpointError(
            path,
            "it was trained with your own encoder, which must be given again, as in "
            f"{path}:encoder=module:attribute",
        )
    reader = make_encoder(saved if encoder is None else encoder)
    if (name := encoder_name(reader)) != saved:
        raise CheckpointError(path, f"it was trained with the {saved} encoder, not with {name}")
    return TrainingSetup(reader, rules, episode, others)


@contextlib.contextmanager
def reading_metadata(path: Path) -> Iterator[None]:
    try:
        yield
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{type(error).__name__}: {escaped(error, EXCERPT)}"
        reason = f"its metadata is damaged or from a newer version ({cause})"
        raise CheckpointError(path, reason) from None
