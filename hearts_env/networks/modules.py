"""The PyTorch modules of the card network, and its critic. `forward.py` is its compiled twin."""

from collections.abc import Callable

import numpy as np
from gymnasium import spaces

from hearts_env.common.errors import BadValue, missing_extra, whole_number
from hearts_env.compiler.linear import LANES
from hearts_env.encoders import make_encoder
from hearts_env.encoders.cards_layout import LAYOUTS, NUMBER_SCALE, Layout
from hearts_env.engine.cards import CARDS, HAND_SIZE, HEARTS, QUEEN_OF_SPADES, RANKS, SUITS
from hearts_env.networks.checkpoints import encoder_name
from hearts_env.networks.forward import pack_layers, score_cards, third_of

try:
    import torch
    from torch import Tensor, nn
except ModuleNotFoundError as error:
    raise missing_extra("CardNetwork", "train") from error

TRAITS = 8
OUTPUT_GAIN = 0.1  # so that a new actor is close to uniform, and a new critic close to zero


def scaler(space: spaces.Box) -> nn.Module:
    """Make a first layer that turns the bytes of `planes` into floats from 0 to 1.

    Args:
        space: The encoder's space.

    Returns:
        A module. For any other encoder's space, it leaves observations as they are.

    Examples:
        >>> import torch
        >>> from hearts_env import make_encoder
        >>> from hearts_env.integrations.networks import scaler
        >>> space = make_encoder("planes").space
        >>> float(scaler(space)(torch.from_numpy(space.high)).max())
        1.0
    """
    return _Scale(space) if space == make_encoder("planes").space else nn.Identity()


class _Scale(nn.Module):
    factors: Tensor

    def __init__(self, space: spaces.Box) -> None:
        super().__init__()
        factors = torch.from_numpy(1 / space.high.astype(np.float32))
        self.register_buffer("factors", factors, persistent=False)

    def forward(self, observation: Tensor) -> Tensor:
        return observation.to(self.factors.dtype, copy=True).mul_(self.factors)


class Trunk(nn.Module):
    """The body of `CardNetwork`, which maps `(..., inputs)` to `(..., width)`.

    It is one layer to `width`, then `depth` layers with skips, and then a layer norm.

    Args:
        inputs: The size of an input.
        width: The size of every later layer.
        depth: How many layers with skips there are.

    Examples:
        >>> import torch
        >>> from hearts_env.integrations.networks import Trunk
        >>> Trunk(10, width=32, depth=2)(torch.zeros(8, 10)).shape
        torch.Size([8, 32])
    """

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, width)
        self.layers = nn.ModuleList(nn.Linear(width, width) for _ in range(depth))
        self.norm = nn.LayerNorm(width)

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.first(inputs).relu_()
        for layer in self.layers:
            hidden = hidden + layer(hidden).relu_()
        return self.norm(hidden)


class CardNetwork(nn.Module):
    """A PyTorch module that scores all cards with shared weights. It is the network of `expert`.

    A plain MLP has to learn "play low here" for each card in turn, while here a lesson about one
    card carries over to the rest. On `cards`, from which it learns far more, one head scores each
    legal card from its features, its suit and the table. On the other encoders, the position weighs
    a few traits that all cards share.

    Args:
        encoder: `"cards"`, `"cards-v1"`, `"compact"`, `"history"` or `"planes"`.
        width: The size of its summary of the position.
        depth: How many layers make that summary.

    Attributes:
        fixed_shapes: Whether to score all 13 slots of `cards` on a CPU too, and not only the filled
            ones. Other devices always do, so that no shape depends on the data and nothing waits.

    Raises:
        ValueError: It cannot read that encoder.

    Examples:
        >>> import torch
        >>> from hearts_env import Tables
        >>> from hearts_env.integrations.networks import CardNetwork
        >>> step = Tables(8, seed=0, encoder="cards").reset()
        >>> CardNetwork("cards")(torch.from_numpy(step.observation)).shape
        torch.Size([8, 52])
    """

    fixed_shapes = False

    def __init__(self, encoder: str = "compact", width: int = 64, depth: int = 2) -> None:
        super().__init__()
        reader = make_encoder(encoder)
        width, depth = whole_number("width", width, 1), whole_number("depth", depth, 1)
        self._layout = layout = LAYOUTS.get(encoder_name(reader))
        if layout:
            third = third_of(width)
            self.suit, self.trunk = _summary_layers(layout, width, depth)
            self.from_table = nn.Linear(width, third)
            self.from_suit = nn.Linear(third, third, bias=False)
            self.from_card = nn.Linear(layout.card, third, bias=False)
            self.card = nn.Linear(third, third // 2)
            self.output = nn.Linear(third // 2, 1, bias=False)
            initialise(self, self.output)
        elif "strength" in getattr(reader, "slices", ()):
            self._strength, self._lengths = reader.slices["strength"], reader.slices["hand_lengths"]
            self.scale = scaler(reader.space)
            self.body = _body(reader.space.shape[0], width, depth)
            self.weigh, self.adjust = nn.Linear(width, TRAITS), nn.Linear(width, CARDS)
            for head in (self.weigh, self.adjust):  # all cards start out equally likely
                nn.init.zeros_(head.weight)
                nn.init.zeros_(head.bias)
            self.register_buffer("fixed_traits", _fixed_traits(), persistent=False)
        else:
            raise BadValue("CardNetwork reads cards, compact, history and planes only.")

    def forward(self, observation: Tensor, action_mask: Tensor | None = None) -> Tensor:
        """Score the cards.

        Args:
            observation: The encoder's rows, with any leading dimensions.
            action_mask: It is ignored, and accepted because the trainers give one to every network.

        Returns:
            Scores of shape `(..., 52)`, not yet masked. On `cards` an illegal card's is 0.
        """
        return self.scores_and_summary(observation)[0]

    def scores_and_summary(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        """Score the cards, and also give the summary that a critic or an auxiliary loss may share.

        Args:
            observation: The encoder's rows, with any leading dimensions.

        Returns:
            The scores, of shape `(..., 52)`, and the summary, of shape `(..., width)`.
        """
        if not self._layout:
            return self._weigh_traits(self.scale(observation))
        rows = observation.reshape(-1, observation.shape[-1])
        scores, summary = self._score_legal_cards(self._layout, rows)
        batch = observation.shape[:-1]
        return scores.reshape(*batch, CARDS), summary.view(*batch, summary.shape[1])

    def compiled(self) -> Callable[..., tuple[Tensor, Tensor]]:
        """Freeze the weights as they are now into the kernel that `expert` plays by.

        Returns:
            A function like `scores_and_summary` for `(n, ...)` rows. It is faster on one core, and
            gives no gradient.

        Raises:
            ValueError: The network does not read `cards`, or its width is not a multiple of 16.
        """
        if not self._layout or self.from_table.in_features % LANES:
            raise BadValue(f"Only a network on cards, of a width divisible by {LANES}, compiles.")
        weights = {name: each.float().numpy(force=True) for name, each in self.state_dict().items()}
        layers = pack_layers(weights, len(self.trunk.layers))
        legal = self._layout.slices["legal"]
        gain, bias = (torch.tensor(weights[f"trunk.norm.{name}"]) for name in ("weight", "bias"))

        def run(observation: Tensor, action_mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
            rows = observation.float().contiguous().numpy(force=True)
            # The kernel writes wherever the cards' numbers say.
            is_shaped = rows.shape[1:] == (legal.stop,)
            if not (is_shaped and rows[:, legal].max(initial=0) <= CARDS / NUMBER_SCALE):
                raise BadValue("A compiled network reads a batch from the cards encoder only.")
            summary = torch.empty(len(rows), len(gain), dtype=torch.float32, device="cpu")
            scores = torch.from_numpy(score_cards(layers, rows, summary.numpy())).float()
            return scores, torch.addcmul(bias, summary, gain, out=summary)

        return run

    def _score_legal_cards(self, layout: Layout, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Illegal cards score 0."""
        suits, summary = _summarise(layout, self.suit, self.trunk, rows)
        context = self.from_suit(suits).add_(self.from_table(summary)[:, None])
        # Libraries try a network on random samples of its space, whose numbers are no cards'.
        numbers = (rows[:, layout.slices["legal"]] * NUMBER_SCALE).long().clamp(0, CARDS) - 1
        is_fixed = self.fixed_shapes or rows.device.type != "cpu"
        score = self._score_every_slot if is_fixed else self._score_filled_slots
        return score(layout, rows, context, numbers), summary

    def _score_every_slot(
        self, layout: Layout, rows: Tensor, context: Tensor, numbers: Tensor
    ) -> Tensor:
        """`context` is (n, 4, ...), by suit. `numbers` has each slot's card, or -1."""
        # A product picks each card's suit, since a gather's gradient needs slow atomic adds.
        in_suit = (numbers // RANKS)[..., None] == torch.arange(SUITS, device=rows.device)
        features = rows[:, layout.slices["cards"]].unflatten(1, (HAND_SIZE, layout.card))
        cards = in_suit.to(context) @ context + self.from_card(features)
        scores = self.output(self.card(cards.relu()).relu()).squeeze(2).to(rows.dtype)
        # The empty slots all write to one spare column.
        return rows.new_zeros(rows.shape[0], 1 + CARDS).scatter(1, 1 + numbers, scores)[:, 1:]

    def _score_filled_slots(
        self, layout: Layout, rows: Tensor, context: Tensor, numbers: Tensor
    ) -> Tensor:
        legal = slots = (numbers >= 0).nonzero()
        if torch.is_autocast_enabled(rows.device.type):
            # PyTorch builds a bf16 kernel for each size of matrix that it meets: keep them few.
            slots = nn.functional.pad(legal, (0, 0, 0, -len(legal) % (len(rows) // 8 + 1)))
        row, slot = slots.unbind(1)
        place = CARDS * row + numbers[row, slot].clamp(min=0)
        cards = context.flatten(0, 1).index_select(0, place // RANKS)
        features = _card_features(layout, rows, row, slot)
        cards.addmm_(features.to(cards), self.from_card.weight.T.to(cards))
        scores = self.output(self.card(cards.relu_()).relu_()).squeeze(1).to(rows.dtype)
        if slots is not legal:
            place, scores = place[: len(legal)], scores[: len(legal)]
        return rows.new_zeros(rows.shape[0] * CARDS).scatter(0, place, scores)

    def _weigh_traits(self, observation: Tensor) -> tuple[Tensor, Tensor]:
        position = self.body(observation)
        strength = observation[..., self._strength]
        suit_length = observation[..., self._lengths].repeat_interleave(RANKS, dim=-1)
        traits = torch.stack([strength, (strength > 0).to(strength), 2 * suit_length], dim=-1)
        fixed = self.get_buffer("fixed_traits").expand(*traits.shape[:-1], -1)
        weighed = torch.cat([traits, fixed], dim=-1) * self.weigh(position).unsqueeze(-2)
        return weighed.sum(-1) + self.adjust(position), position


class ValueNetwork(nn.Sequential):
    """The critic to go with `CardNetwork`, which maps observations to values of shape `(..., 1)`.

    Args:
        encoder: The encoder that it reads.
        width: The size of its hidden layers.

    Examples:
        >>> import torch
        >>> from hearts_env.integrations.networks import ValueNetwork
        >>> ValueNetwork("compact")(torch.zeros(8, 512)).shape
        torch.Size([8, 1])
    """

    def __init__(self, encoder: str = "compact", width: int = 64) -> None:
        reader = make_encoder(encoder)
        width = whole_number("width", width, 1)
        layout = LAYOUTS.get(encoder_name(reader))
        body = _CardSummary(layout, width) if layout else _body(reader.space.shape[0], width, 2)
        if not isinstance(scale := scaler(reader.space), nn.Identity):  # which would rename layers
            body = nn.Sequential(scale, body)
        super().__init__(body, nn.Linear(width, 1))
        if layout:
            initialise(self, self[1])


class _CardSummary(nn.Module):
    """Reads the table and the suits. Which slot a card is in says nothing of a position's worth."""

    def __init__(self, layout: Layout, width: int) -> None:
        super().__init__()
        self._layout = layout
        self.suit, self.trunk = _summary_layers(layout, width, 1)

    def forward(self, observation: Tensor) -> Tensor:
        return _summarise(self._layout, self.suit, self.trunk, observation)[1]


def masked(logits: Tensor, mask: Tensor) -> Tensor:
    """Give illegal cards a logit that is never sampled, yet finite so that entropies are too.

    Args:
        logits: Scores of shape `(..., 52)`.
        mask: The legal cards, in the same shape.

    Returns:
        New logits of that shape.

    Examples:
        >>> import torch
        >>> from hearts_env.integrations.networks import masked
        >>> masked(torch.zeros(4), torch.tensor([1, 0, 1, 0])).softmax(0).tolist()
        [0.5, 0.0, 0.5, 0.0]
    """
    return logits.masked_fill(mask == 0, max(-1e9, torch.finfo(logits.dtype).min))


def _summary_layers(layout: Layout, width: int, depth: int) -> tuple[nn.Linear, Trunk]:
    third = third_of(width)
    return nn.Linear(layout.suit, third), Trunk(3 * third + layout.table, width, depth)


def _summarise(
    layout: Layout, suit: nn.Module, trunk: nn.Module, observation: Tensor
) -> tuple[Tensor, Tensor]:
    suits = suit(observation[..., layout.slices["suits"]].reshape(-1, layout.suit)).relu_()
    suits = suits.view(*observation.shape[:-1], SUITS, suits.shape[1])
    clubs, diamonds, hearts, spades = suits.unbind(-2)
    table = observation[..., layout.slices["table"]].to(suits.dtype)
    # Clubs and diamonds play almost alike: summed, what is learned of one serves both.
    return suits, trunk(torch.cat([clubs + diamonds, hearts, spades, table], -1))


def _card_features(layout: Layout, rows: Tensor, row: Tensor, slot: Tensor) -> Tensor:
    traced = torch.compiler.is_compiling() or torch.jit.is_tracing()
    if traced or rows.requires_grad or not len(rows):
        return rows[:, layout.slices["cards"]].unflatten(1, (HAND_SIZE, layout.card))[row, slot]
    # The same, three times as fast. A gradient or an exported graph would spell out every window.
    starts = row * rows.shape[1] + layout.slices["cards"].start + slot * layout.card
    return rows.flatten().unfold(0, layout.card, 1).index_select(0, starts)


def initialise(network: nn.Module, output: nn.Module) -> None:
    """Orthogonal weights and no biases. Those of the `output` layer start small."""
    for layer in network.modules():
        if isinstance(layer, nn.Linear):
            nn.init.orthogonal_(layer.weight, OUTPUT_GAIN if layer is output else 1)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)


def _body(inputs: int, width: int, depth: int) -> nn.Module:
    layers = (nn.Linear(width if place else inputs, width) for place in range(depth))
    return nn.Sequential(*(each for layer in layers for each in (layer, nn.ReLU())))


def _fixed_traits() -> Tensor:
    """(52, 5): rank, and whether the card is a heart, a spade, Q♠, or a spade above it."""
    cards = torch.arange(CARDS)
    queen = QUEEN_OF_SPADES.bit_length() - 1
    rank = cards % RANKS / (RANKS - 1)
    heart = HEARTS >> cards & 1
    spade = cards // RANKS == SUITS - 1
    return torch.stack([2 * rank - 1, heart, spade, cards == queen, cards > queen], dim=-1)
