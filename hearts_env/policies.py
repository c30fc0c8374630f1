"""What a policy is, and the one way to name one."""

import os
import threading
from collections.abc import Callable, Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.bots.levels import ADVANCED, LEVELS, choose_for_views, narrowed, new_bot
from hearts_env.bots.search import RACE, run_race
from hearts_env.cards import Card, action_card
from hearts_env.engine.chance import checked_seed, stream
from hearts_env.errors import checks_keywords, missing_extra, one_of, unknown, whole_number
from hearts_env.imports import import_attribute, names_attribute
from hearts_env.machine import thread_pool
from hearts_env.view import View, Views

PolicySpec: TypeAlias = Any  # a name, a path, a function of a view, or an object that chooses

PLUG_INS = "hearts_env.policies"
DEFAULT_WORLDS = 384  # about 5 ms for each decision
NAMES = (*LEVELS, "search", "expert")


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


class CompiledBot(Policy):
    """A bot that tables can run inside their kernel."""

    def __init__(self, level: str, seed: int) -> None:
        self.name = level
        self.packed = new_bot(LEVELS.index(level), stream(seed, "bots"))

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        packed = on_turn(views).packed
        cards = np.empty(len(packed), np.int64)
        choose_for_views(packed, narrowed(self.packed), cards)
        return cards


class Search(Policy):
    """Monte Carlo search over at most `worlds` sampled deals for each decision."""

    batch_size = 16

    def __init__(self, seed: int, worlds: int = DEFAULT_WORLDS) -> None:
        self.name = "search" if worlds == DEFAULT_WORLDS else f"search:worlds={worlds}"
        self._worlds = whole_number("worlds", worlds, 1)
        self._bot = new_bot(ADVANCED, stream(seed, "search"))

    def act(self, views: Iterable[View]) -> NDArray[np.int64]:
        return self._act_on_threads(Views.of(views), threads=1)

    def _act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        packed, abandoned = on_turn(views).packed, threading.Event()

        def decide(row: int) -> int:
            race, card = np.zeros(1, RACE), -1
            while card < 0 and not abandoned.is_set():
                card = run_race(packed[row : row + 1], self._bot, self._worlds, race)
            return card

        each = map if threads == 1 else thread_pool(threads).map
        try:
            return np.fromiter(each(decide, range(len(packed))), np.int64)
        finally:
            abandoned.set()  # after Ctrl-C, other threads may still be searching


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


@checks_keywords
def make_policy(policy: PolicySpec, seed: int | None = 0) -> Policy:
    """Find a policy: a built-in name, then a checkpoint's path, then `module:attribute`.

    A function from a view to a card, or an object with `choose` or `act`, is wrapped as it is.
    """
    seed = checked_seed(seed)
    if isinstance(policy, os.PathLike):
        return _checkpoint(Path(policy))
    if not isinstance(policy, str):
        return _wrap(policy)
    name, _, options = policy.partition(":")
    if (name := name.removesuffix("-v0")) in NAMES:
        return _built_in(name, options, seed)
    if os.path.exists(policy) or policy.endswith(".safetensors") or os.sep in policy:
        return _checkpoint(Path(policy))
    if names_attribute(policy):
        return _wrap(import_attribute(policy), policy)
    raise ValueError(unknown("policy", policy, [*NAMES, "a checkpoint's path", "module:attribute"]))


def _wrap(player: Any, name: str | None = None) -> Policy:
    if isinstance(player, type):
        player = player()
    return player if isinstance(player, Policy) else _UsersPolicy(player, name)


def _built_in(name: str, options: str, seed: int) -> Policy:
    if name == "search":
        return Search(seed, **_parse_options(name, options, ("worlds",)))
    _parse_options(name, options, ())
    if name in LEVELS:
        return CompiledBot(name, seed)
    return _plug_in(name, f"The policy {name!r}", name)


def _parse_options(policy: str, options: str, allowed: Iterable[str]) -> dict[str, int]:
    parsed = {}
    for option in options.split(",") if options else ():
        name, _, value = option.partition("=")
        one_of(f"{policy} option", name, allowed)
        if not (value.isascii() and value.isdigit() and len(value) < 19):
            raise ValueError(f"The option {name} needs a whole number, as in {policy}:{name}=64.")
        parsed[name] = int(value)
    return parsed


def _checkpoint(path: Path) -> Policy:
    if not os.path.exists(path):
        raise FileNotFoundError(f"There is no checkpoint at {path}.")
    if os.path.isdir(path):
        raise ValueError(f"{path} is a folder. Name a file, such as {path / 'policy.safetensors'}.")
    return _plug_in("checkpoint", "A checkpoint", str(path), path)


def _plug_in(entry: str, feature: str, name: str, *args: Any) -> Policy:
    try:
        load: Callable[..., Policy] = entry_points(group=PLUG_INS)[entry].load()
        policy = load(*args)
    except (KeyError, ModuleNotFoundError) as error:
        if isinstance(error, KeyError) and entry in entry_points(group=PLUG_INS).names:
            raise
        raise missing_extra(feature, "train") from error
    policy.name = name
    return policy
