"""The policy protocol, and how a user's function or object comes to follow it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.cards import Card, action_card
from hearts_env.view import View, Views


class Policy:
    """Chooses cards. A subclass implements `choose`, `act` or both."""

    batch_size = 1024  # how many tables the arena plays at once
    _name: str | None = None

    @property
    def name(self) -> str:
        return self._name or type(self).__name__

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    def choose(self, view: View) -> Card:
        """The card to pass or play."""
        if type(self).act is Policy.act:
            raise NotImplementedError(f"{self.name} must implement choose(view) or act(views).")
        return action_card(self.act(Views.of([view]))[0])

    def act(self, views: Any) -> NDArray[np.int64]:
        """One card for each view."""
        return np.array([action_card(self.choose(view)) for view in views], np.int64)

    def _act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        """What tables call. A policy that can share its work among their threads overrides it."""
        return self.act(views)


class _UsersPolicy(Policy):
    """Gives a user's function or object both halves of the protocol."""

    def __init__(self, player: Any, name: str | None = None) -> None:
        self._player = player
        self.name = name or name_of(player)
        self._act = getattr(player, "act", None)
        self._choose = getattr(player, "choose", None if self._act else player)
        if not callable(self._choose or self._act):
            raise TypeError(
                f"{player!r:.60} is not a policy. Give a name, a checkpoint's path, a function "
                "from a view to a card, or an object with choose(view) or act(views)."
            )

    def choose(self, view: View) -> Card:
        return action_card(self._choose(view)) if self._choose else super().choose(view)

    def act(self, views: Any) -> NDArray[np.int64]:
        return np.asarray(self._act(Views.of(views))) if self._act else super().act(views)

    def __getattr__(self, name: str) -> Any:
        if name == "probabilities":
            return self._player.probabilities
        raise AttributeError(name)


def name_of(thing: object) -> str:
    """What to call a user's function or object."""
    name = getattr(thing, "name", None) or getattr(thing, "__name__", None)
    return name if isinstance(name, str) else type(thing).__name__


def on_turn(views: Iterable[View]) -> Views:
    """The views as a batch, once each is known to have a card to choose."""
    batch = Views.of(views)
    if not batch.packed["legal"].all():
        raise ValueError(
            "A view has no legal card: it is not that seat's turn, or the game is over."
        )
    return batch


def wrap(player: Any, name: str | None = None) -> Policy:
    if isinstance(player, type):
        player = player()
    return player if isinstance(player, Policy) else _UsersPolicy(player, name)
