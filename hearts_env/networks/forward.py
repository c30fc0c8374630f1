"""The forward pass of `modules.CardNetwork("cards")`, compiled."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadValue, whole_number
from hearts_env.compiler.decorators import helper, kernel, large_helper
from hearts_env.compiler.intrinsics import paste
from hearts_env.compiler.linear import LANES, PLAIN, RELU, Layer, linear, pack
from hearts_env.compiler.memory import aligned, empty_aligned
from hearts_env.encoders.cards_layout import LAYOUTS, NUMBER_SCALE, Layout
from hearts_env.engine.cards import CARDS, HAND_SIZE, RANKS, SUITS
from hearts_env.networks.checkpoints import Checkpoint, reading_metadata
from hearts_env.networks.files import CheckpointError, Shapes, read_arrays, shape_mismatch

KERNEL_LABEL = "the trained network"
WIDEST, DEEPEST = 8192, 64
BLOCK = 24  # views at a time, so that their activations stay in the CPU's closest caches
NORM_EPSILON = 1e-5  # as in PyTorch's LayerNorm
_NO_SUMMARIES = np.empty((0, 0), np.float32)


class CardLayers(NamedTuple):
    suit: Layer
    first: Layer
    trunk: Layer  # its layers' panels, one layer after another
    from_table: Layer  # with the gain and bias of the norm before it folded in
    from_card: Layer  # reads a card's features, then what `suit` made of its suit
    card: Layer
    output: Layer


def third_of(width: int) -> int:
    """A third of a width, rounded up to fill a CPU's vectors."""
    return LANES * math.ceil(width / 3 / LANES)


def read_layers(checkpoint: Checkpoint) -> CardLayers:
    path, shape = checkpoint.path, checkpoint.metadata["shape"]
    with reading_metadata(path):
        if (width := whole_number("width", shape["width"], LANES, WIDEST)) % LANES:
            raise BadValue(f"width must be a multiple of {LANES}, not {width}.")
        depth = whole_number("depth", shape["depth"], 1, DEEPEST)
    expected = _shapes(LAYOUTS[checkpoint.metadata["encoder"]], width, depth)
    if reason := shape_mismatch(checkpoint.shapes, expected):
        raise CheckpointError(path, reason)
    return pack_layers(read_arrays(path, expected, finite=True), depth)


def _shapes(layout: Layout, width: int, depth: int) -> Shapes:
    third = third_of(width)
    biased: Shapes = {
        "suit": (third, layout.suit),
        "trunk.first": (width, 3 * third + layout.table),
        **{f"trunk.layers.{layer}": (width, width) for layer in range(depth)},
        "trunk.norm": (width,),
        "from_table": (third, width),
        "card": (third // 2, third),
    }
    bare: Shapes = {
        "from_suit": (third, third),
        "from_card": (third, layout.card),
        "output": (1, third // 2),
    }
    weights = {f"{name}.weight": shape for name, shape in (biased | bare).items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in biased.items()}


def pack_layers(weights: Mapping[str, NDArray[Any]], depth: int) -> CardLayers:
    """From the module's `state_dict`, which is known to have the right shapes."""

    def layer(name: str) -> Layer:
        return pack(weights[f"{name}.weight"], weights.get(f"{name}.bias"))

    from_table = weights["from_table.weight"].astype(np.float64)
    bias = weights["from_table.bias"] + (from_table * weights["trunk.norm.bias"]).sum(1)
    return CardLayers(
        layer("suit"),
        layer("trunk.first"),
        aligned(np.concatenate([layer(f"trunk.layers.{place}") for place in range(depth)])),
        pack(from_table * weights["trunk.norm.weight"], bias),
        pack(np.hstack([weights["from_card.weight"], weights["from_suit.weight"]])),
        layer("card"),
        layer("output"),
    )


def score_cards(
    layers: CardLayers,
    observations: NDArray[np.float32],
    summaries: NDArray[np.float32] = _NO_SUMMARIES,
) -> NDArray[np.float64]:
    """(n, 52) scores for rows of the layers' version of the `cards` encoder.

    `summaries`, (n, width), takes the trunk's output before the norm's gain and bias. Without it,
    a row with one legal card is skipped, and that card scores 0.
    """
    scores = np.zeros((len(observations), CARDS))
    # The first layer's inputs are the widest of all activations.
    work = empty_aligned((4, BLOCK * HAND_SIZE, LANES * (layers.first.shape[1] // LANES + 1)))
    lists = np.empty((2, BLOCK * HAND_SIZE), np.int64)
    _score_all(layers, observations, work, lists, scores, summaries)
    return scores


@kernel
def _score_all(
    layers: CardLayers,
    observations: NDArray,
    work: NDArray,
    lists: NDArray,
    scores: NDArray,
    summaries: NDArray,
) -> None:
    rows, waiting = lists[0], 0
    for row in range(len(observations)):
        rows[waiting] = row
        waiting += len(summaries) > 0 or observations[row, 1 - HAND_SIZE] > 0  # a second card
        if waiting == BLOCK or row == len(observations) - 1:
            _summarise(layers, observations, rows[:waiting], work)
            for at in range(waiting if len(summaries) else 0):
                paste(work[2, at], summaries[rows[at]])
            _score_legal(layers, observations, rows[:waiting], work, lists[1], scores)
            waiting = 0


@large_helper
def _summarise(layers: CardLayers, observations: NDArray, rows: NDArray, work: NDArray) -> None:
    """Leaves in `work` each suit's activations, the table's share of a card's, and the summary."""
    suits, context, hidden, spare = work[0], work[1], work[2], work[3]
    n, third, panels = len(rows), LANES * len(layers.suit), len(layers.first)
    width, suit_size = LANES * panels, _inputs(layers.suit)
    table_size = _inputs(layers.first) - 3 * third
    for at in range(SUITS * n):
        features = observations[rows[at // SUITS], table_size + suit_size * (at % SUITS) :]
        paste(features, spare[at, :suit_size])
    linear(spare, SUITS * n, layers.suit, RELU, suits)
    for at in range(n):
        joined = spare[at]
        for suit in range(1, SUITS):
            paste(suits[SUITS * at + suit], joined[third * (suit - 1) : third * suit])
        _add(suits[SUITS * at], joined[:third], PLAIN)  # clubs to diamonds
        paste(observations[rows[at]], joined[3 * third : 3 * third + table_size])
    linear(spare, n, layers.first, RELU, hidden)
    for first in range(0, len(layers.trunk), panels):
        linear(hidden, n, layers.trunk[first : first + panels], RELU, spare)
        for at in range(n):
            _add(spare[at], hidden[at, :width], PLAIN)
    for at in range(n):
        _normalise(hidden[at, :width])
    linear(hidden, n, layers.from_table, PLAIN, context)


@large_helper
def _score_legal(
    layers: CardLayers,
    observations: NDArray,
    rows: NDArray,
    work: NDArray,
    places: NDArray,
    scores: NDArray,
) -> None:
    suits, context, hidden, spare = work[0], work[1], work[2], work[3]
    n, third = 0, LANES * len(layers.suit)
    size, legal = _inputs(layers.from_card) - third, observations.shape[1] - HAND_SIZE
    for at in range(len(rows)):
        seen = observations[rows[at]]
        for slot in range(HAND_SIZE):
            card = int(seen[legal + slot] * NUMBER_SCALE) - 1
            if card < 0:
                break
            paste(seen[legal - size * (HAND_SIZE - slot) :], spare[n, :size])
            places[n] = CARDS * at + card
            paste(suits[places[n] // RANKS], spare[n, size : size + third])
            n += 1
    linear(spare, n, layers.from_card, PLAIN, hidden)
    for at in range(n):
        _add(context[places[at] // CARDS], hidden[at, :third], RELU)
    linear(hidden, n, layers.card, RELU, spare)
    linear(spare, n, layers.output, PLAIN, hidden)
    for at in range(n):
        scores[rows[places[at] // CARDS], places[at] % CARDS] = hidden[at, 0]


@helper
def _inputs(layer: Layer) -> int:
    """The sizes of the encoder's blocks follow from those of the layers that read them."""
    return layer.shape[1] - 1


@large_helper
def _add(values: NDArray, into: NDArray, floor: np.float32) -> None:
    for at in range(len(into)):
        total = into[at] + values[at]
        into[at] = floor if total < floor else total


@large_helper
def _normalise(values: NDArray) -> None:
    total = squares = 0.0
    for at in range(len(values)):
        value = np.float64(values[at])
        total, squares = total + value, squares + value * value
    mean = total / len(values)
    scale = 1 / math.sqrt(squares / len(values) - mean * mean + NORM_EPSILON)
    for at in range(len(values)):
        values[at] = (values[at] - mean) * scale
