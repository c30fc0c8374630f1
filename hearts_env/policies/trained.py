"""Trained networks as policies: what they all share, and the two kinds that need no PyTorch."""

import dataclasses
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.machine import in_shards
from hearts_env.compiler.memory import clone
from hearts_env.encoders.cards_layout import LAYOUTS
from hearts_env.encoders.cards_v1 import USUAL_TARGET
from hearts_env.game.rules import Rules
from hearts_env.game.view import Views
from hearts_env.networks.checkpoints import TrainingSetup, encoder_name
from hearts_env.networks.forward import CardLayers, score_cards
from hearts_env.networks.onnx import OnnxModel
from hearts_env.policies.memory import NetworkScorer
from hearts_env.policies.protocol import BuiltIn, Policy

VIEWS_AT_ONCE = 256  # so that their encodings are still in the CPU's cache when they are read


class TrainedPolicy(NetworkScorer):
    """Plays a network in the `setup` that it was trained in. A subclass implements `run`."""

    path: Path | None = None  # the file that it was loaded from

    def __init__(
        self, setup: TrainingSetup, name: str, temperature: float = 0, seed: int | None = 0
    ) -> None:
        super().__init__(name, temperature, seed)
        self.encoder, self.rules, self.episode, self._other_rules = setup
        self._rules_met = {self.rules, *self._other_rules}

    @property
    def setup(self) -> TrainingSetup:
        return TrainingSetup(self.encoder, self.rules, self.episode, self._other_rules)

    def exact_scores(self, views: Views) -> NDArray[Any] | None:
        """A view that is scored alone is always rounded alike, unless a state was rounded too."""
        if self.has_memory:
            return None
        observation, mask = self.inputs(views)
        outputs = map(self.run, observation[:, None], mask[:, None])
        return np.concatenate([scores for scores, *_ in outputs])

    def inputs(self, views: Views) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        self.warn_of_rules(views.rules)
        return self.encoder(self.as_trained(views)), views.action_mask.view(np.bool_)

    def as_trained(self, views: Views) -> Views:
        """Show a network the kind of episode that it knows. Inputs it has never seen are noise."""
        in_match = self.episode == "match"
        if in_match and encoder_name(self.encoder) in LAYOUTS and self.rules.target >= USUAL_TARGET:
            return views  # these encoders show a single hand as the first of such a match
        if np.count_nonzero(views.packed["is_match"]) == in_match * len(views):
            return views
        packed = clone(views.packed)
        packed["is_match"] = in_match
        packed["scores"] *= in_match
        return Views(packed, views.rules)

    def rule_changes(self, rules: Rules) -> list[str]:
        """How `rules` differ from the nearest that the network was trained under."""
        return min((self._changes(own, rules) for own in (self.rules, *self._other_rules)), key=len)

    def warn_of_rules(self, rules: Rules) -> None:
        if rules not in self._rules_met:
            self._rules_met.add(rules)
            for warning in rule_warnings([self], rules):
                warnings.warn(warning, stacklevel=2)

    def _changes(self, trained: Rules, now: Rules) -> list[str]:
        before, after = dataclasses.asdict(trained), dataclasses.asdict(now)
        if encoder_name(self.encoder) == "cards-v1":
            # It shows any match as one to the usual target, and a shorter match as the end of one.
            if min(now.target, USUAL_TARGET) <= trained.target:
                del before["target"]
            if {*now.pass_cycle} <= {*trained.pass_cycle}:
                del before["pass_cycle"]
        return [f"{k}={v!r} (now {after[k]!r})" for k, v in before.items() if v != after[k]]


class CardsPolicy(TrainedPolicy):
    """Plays the `cards` network by its compiled forward pass."""

    def __init__(
        self,
        layers: CardLayers,
        setup: TrainingSetup,
        name: str,
        temperature: float,
        seed: int | None,
    ) -> None:
        super().__init__(setup, name, temperature, seed)
        self.layers = layers

    def scores(self, views: Views) -> NDArray[Any]:
        self.warn_of_rules(views.rules)
        views = self.as_trained(views)
        if len(views) <= VIEWS_AT_ONCE:
            return score_cards(self.layers, self.encoder(views))
        parts = np.split(views.packed, range(VIEWS_AT_ONCE, len(views), VIEWS_AT_ONCE))
        return np.concatenate([self.scores(Views(part, views.rules)) for part in parts])

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        if threads == 1:
            return self.act(views)

        def work(packed: NDArray[Any], cards: NDArray[np.int64]) -> None:
            cards[:] = self.act(Views(packed, views.rules))

        cards = np.empty(len(views), np.int64)
        in_shards(work, (views.packed, cards), threads)
        return cards

    def exact_scores(self, views: Views) -> None:
        """Its scores are the same in any batch."""


class OnnxPolicy(TrainedPolicy):
    """Plays a file that `hearts export` wrote, through ONNX Runtime."""

    def __init__(self, model: OnnxModel, name: str, temperature: float = 0, seed: int = 0) -> None:
        super().__init__(model.setup, name, temperature, seed)
        self._model = model
        self.has_memory = bool(model.initial_state)

    def run(self, observation: NDArray[Any], mask: NDArray[Any], *state: Any) -> Sequence[Any]:
        return self._model(observation, mask, *state)

    def first_state(self, n: int) -> Sequence[NDArray[Any]]:
        return [np.broadcast_to(part, (n, *part.shape)) for part in self._model.initial_state]


def networks_in(policies: Iterable[Policy]) -> Iterator[TrainedPolicy]:
    """The trained networks among some policies, and those in their pools and searches."""
    for policy in policies:
        if isinstance(policy, TrainedPolicy):
            yield policy
        elif isinstance(policy, BuiltIn):
            yield from networks_in(policy.parts())


def rule_warnings(
    policies: Iterable[Policy], rules: Rules, quote: Callable[[str], str] = str
) -> tuple[str, ...]:
    """A sentence for each network that did not learn these rules. `quote` shows its name."""
    sentences = (
        f"{quote(network.name)} was trained under other rules, and may play worse: "
        f"{', '.join(changes)}."
        for network in networks_in(policies)
        if (changes := network.rule_changes(rules))
    )
    return tuple(dict.fromkeys(sentences))
