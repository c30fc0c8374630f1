"""The policies that a server was started with. A request can name these and nothing else."""

import asyncio
import contextlib
import itertools
import logging
import os
import secrets
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hearts_env.cards import Card
from hearts_env.engine.cards import PASS_SIZE
from hearts_env.errors import one_of
from hearts_env.game import Game
from hearts_env.names import bare
from hearts_env.policies import Policy, make_policy
from hearts_env.policies.registry import POLICIES
from hearts_env.view import Views

SECRET = "secret"  # a level drawn for each match, and told only when it ends
SECRET_LEVELS = ("beginner", "intermediate", "advanced")

log = logging.getLogger(__name__)


class PolicyFailed(ValueError):
    """Its message is safe to show to any seat. The cause may name cards, so it is only logged."""


class Advice(NamedTuple):
    cards: list[Card]  # three to pass, or one to play
    probabilities: dict[Card, float] | None

    def as_json(self) -> dict[str, Any]:
        odds = self.probabilities
        return {
            "cards": [*map(str, self.cards)],
            "probabilities": odds and {str(card): round(odds[card], 4) for card in odds},
        }


class OfferedPolicies:
    def __init__(self, extras: Iterable[str] = (), seed: int | None = None) -> None:
        self.policies: dict[str, Policy] = {}
        self.levels: dict[str, str] = {}  # the shipped policies, each with its summary
        for name in (name for name in POLICIES if not name.startswith("mixed-")):
            with contextlib.suppress(ImportError, ValueError):  # it is offered only where it loads
                self.policies[bare(name)] = make_policy(name, seed)
                self.levels[bare(name)] = POLICIES[name].summary
        extras = list(extras)
        names = {spec: self._add(spec, seed) for spec in dict.fromkeys(extras)}
        self.given = [names[spec] for spec in extras]
        # One thread: the server stays responsive, and no policy has to be thread-safe.
        self._worker = ThreadPoolExecutor(1, "hearts-policy")

    def _add(self, spec: str, seed: int | None) -> str:
        if spec in self.policies:
            return spec
        if spec == "mixed":
            return SECRET
        policy, label = make_policy(spec, seed), spec
        if os.path.exists(spec):  # browsers are not told about the host's folders
            path = Path(spec).resolve()
            label = path.parent.name if path.name == "policy.safetensors" else path.stem
        numbered = (label if n == 1 else f"{label} {n}" for n in itertools.count(1))
        name = next(name for name in numbered if name not in (*self.policies, SECRET))
        self.policies[name] = policy
        return name

    def menu(self) -> dict[str, Any]:
        return {"policies": [*self.policies], "levels": self.levels, "given_policies": self.given}

    def draw(self, name: str) -> str:
        """The policy that plays a match under this name."""
        return secrets.choice(SECRET_LEVELS) if name == SECRET else name

    async def advise(self, name: object, game: Game, seat: int, explain: bool = False) -> Advice:
        """What a policy would pass or play for a seat, which it learns from that seat's view."""
        policy = self.policies[one_of("policy", name, self.policies)]
        thought = self._worker.submit(_advise, policy, at_turn(game, seat), explain)
        try:
            return await asyncio.wrap_future(thought)
        except Exception as error:
            log.error("The policy %s failed: %r", name, error)
            raise PolicyFailed(f"The policy {name} failed to choose a card.") from error


def at_turn(game: Game, seat: int) -> Game:
    """A copy in which the seats before `seat` have passed. Its view cannot tell which cards."""
    game = game.copy()
    while game.view().passing and game.turn != seat:
        game.play(game.legal_cards()[0])
    return game


def _advise(policy: Policy, game: Game, explain: bool) -> Advice:
    view, cards, odds = game.view(), [], None
    if explain and (probabilities := getattr(policy, "probabilities", None)):
        row = np.nan_to_num(np.asarray(probabilities(Views.of([view]))[0], float))
        odds = {card: float(row[card]) for card in view.legal}
    for _ in range(PASS_SIZE if view.passing else 1):
        cards.append(Card(policy.choose(game.view())))
        game.play(cards[-1])
    return Advice(sorted(cards), odds)
