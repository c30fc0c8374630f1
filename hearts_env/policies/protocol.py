"""The policy protocol, and how a user's function or object comes to follow it."""

from collections.abc import Iterable
from types import MethodType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hearts_env.common import errors
from hearts_env.common.errors import BadType, BadValue, IllegalAction, Unimplemented
from hearts_env.compiler.memory import clone
from hearts_env.engine.moves import first_illegal
from hearts_env.game.cards import Card, action_array, action_card
from hearts_env.game.view import View, Views, why_illegal

HAND_HOOK, EPISODE_HOOK = HOOKS = "hand_over", "episode_over"
# For each view, the bytes of a network's state, or None before the seat's first decision.
States = NDArray[np.object_]


class Policy:
    """The base class of players. A subclass implements `choose`, `act` or both.

    One policy serves many tables and seats at once, so it must key any memory or randomness on
    `View.key`, and on nothing coarser. Every seat gets a new key each time that the arena replays a
    deal. The arena cannot stop a policy that keeps one memory for all its games, and such a policy
    gains an edge that is not real.

    A policy with memory may have two more methods. They are given its seats' `Views` of a hand that
    is over, under the same keys. `hand_over(views)` is called after every hand, before any decision
    in the next, and `episode_over(views)` follows it after an episode's last hand.

    - Environments, the arena, playouts and the browser table call them, and a pool passes them on
      to the member that played the seat. Hints, reviews and `hearts advise` do not.
    - Both are called when a match reaches `max_hands`, and after a playout. After a forfeit, both
      are given the hand as far as it got.
    - Neither is called when a reset abandons an episode. Keys repeat when a seed does, so clear the
      memory if you reset with the same seed.
    - If one raises, the step is undone, and trying it again repeats its calls. The browser table
      logs the error and plays on.

    A policy may also have `probabilities(views)` or `values(views)`, each of shape `(n, 52)`.
    Advice shows them, `exploitability` reads the first, and a review's judge needs the second.

    Attributes:
        batch_size: How many tables the arena plays at a time for each thread. The default is 1,024.

    Examples:
        >>> from hearts_env import Game, Policy
        >>> class Lowest(Policy):
        ...     def choose(self, view):
        ...         return min(view.legal, key=lambda card: card.rank)
        >>> Lowest().act([Game(seed=0, direction="hold").view()])  # the two of clubs
        array([0])
    """

    batch_size = 1024
    _name: str | None = None

    @property
    def name(self) -> str:
        """What results and records call the policy. It may be set, and defaults to the class's."""
        return self._name or type(self).__name__

    @name.setter
    def name(self, name: str) -> None:
        self._name = name

    def choose(self, view: View) -> Card:
        """Choose a card for one view.

        Args:
            view: A `View` of the seat to move.

        Returns:
            The `Card` to pass or play.

        Raises:
            NotImplementedError: The subclass has neither `choose` nor `act`.
        """
        if type(self).act is Policy.act:
            raise Unimplemented(f"{self.name} must implement choose(view) or act(views).")
        return action_card(self.act(Views.of([view]))[0])

    def act(self, views: Any) -> NDArray[np.int64]:
        """Choose a card for each view of a batch. Implement this one to be fast.

        Args:
            views: `Views`, or a list of views, each of a seat to move.

        Returns:
            The cards' numbers, of shape `(n,)`.
        """
        return np.array([action_card(self.choose(view)) for view in Views.of(views)], np.int64)


class BuiltIn(Policy):
    """A policy of this package's, which tells tables how it may be run."""

    remembers = False  # whether it runs a user's code, which may keep a memory for each key
    has_memory = False  # whether it runs a network that has a state for each seat

    def act_from(self, views: Views, states: States) -> NDArray[np.int64]:
        """What tables call if it has memory. It advances the seats' `states` in place."""
        raise NotImplementedError

    def forget(self, views: Iterable[View]) -> None:
        """Free whatever `act` has kept for these seats."""

    def act_on_threads(self, views: Views, threads: int) -> NDArray[np.int64]:
        """What tables call. A policy that can share its work among their threads overrides it."""
        return self.act(views)

    def parts(self) -> list[Policy]:
        """The policies that this one plays through, such as a pool's members."""
        return []


class _UsersPolicy(Policy):
    """Gives a user's function or object both halves of the protocol."""

    def __init__(self, player: Any, name: str | None = None) -> None:
        self._player = player
        self.name = name or name_of(player)
        self._act = getattr(player, "act", None)
        self._choose = getattr(player, "choose", None if self._act else player)
        if not callable(self._choose or self._act):
            raise BadType(
                f"{player!r:.60} is not a policy. Give a name, a checkpoint's path, a function "
                "from a view to a card, or an object with choose(view) or act(views)."
            )
        _check_signatures(self.name, self._choose, self._act)

    def choose(self, view: View) -> Card:
        return action_card(self._choose(view)) if self._choose else super().choose(view)

    def act(self, views: Any) -> NDArray[np.int64]:
        if not self._act:
            return super().act(views)
        views = Views.of(views)
        return action_array(self._act(views), len(views))

    def __getattr__(self, name: str) -> Any:
        if name in ("probabilities", "values", "counts_wins", "initial_state", *HOOKS):
            return getattr(self._player, name)
        raise AttributeError(name)


def may_remember(policy: Policy) -> bool:
    return not isinstance(policy, BuiltIn) or policy.remembers


def has_memory(policy: Policy) -> bool:
    return isinstance(policy, BuiltIn) and policy.has_memory


def no_states(n: int) -> States:
    return np.full(n, None, object)


def forget(policy: Policy, views: Iterable[View]) -> None:
    if isinstance(policy, BuiltIn):
        policy.forget(views)


def has_hooks(policy: Policy) -> bool:
    """A pool has both methods, and says in `hooks_needed` whether any member has one."""
    if (needed := getattr(policy, "hooks_needed", None)) is not None:
        return bool(needed)
    return any(callable(getattr(policy, hook, None)) for hook in HOOKS)


def tell(policy: Policy, hook: str, views: Views) -> None:
    """Call a hook, if the policy has it."""
    if len(views) and callable(method := getattr(policy, hook, None)):
        method(views[:])


def ask(
    policy: Policy, views: Views, threads: int = 1, states: States | None = None
) -> NDArray[np.int64]:
    """A policy's cards, once they are known to be legal. The caller may keep the `states`."""
    untouched = clone(views.packed)
    try:
        if not isinstance(policy, BuiltIn):
            chosen = policy.act(views)
        elif states is not None and policy.has_memory:
            chosen = policy.act_from(views, states)
        else:
            chosen = policy.act_on_threads(views, threads)
        cards = action_array(chosen, len(untouched))
        if (row := first_illegal(untouched, cards)) >= 0:
            view = Views(untouched, views.rules)[row]
            raise IllegalAction(why_illegal(view, action_card(int(cards[row]))))
    except IllegalAction as error:
        raise IllegalAction(f"The policy {policy.name} chose badly. {error}") from error
    return cards


def ask_one(policy: Policy, view: View) -> Card:
    return Card(ask(policy, Views.of([view]))[0])


def name_of(thing: object) -> str:
    """What to call a user's function or object."""
    name = getattr(thing, "name", None) or getattr(thing, "__name__", None)
    return name if isinstance(name, str) else type(thing).__name__


def on_turn(views: Iterable[View]) -> Views:
    """The views as a batch, once each is known to have a card to choose."""
    batch = Views.of(views)
    if not batch.packed["legal"].all():
        raise BadValue("A view has no legal card: it is not that seat's turn, or the game is over.")
    return batch


def as_policy(player: Any, name: str | None = None) -> Policy:
    player = errors.instance_of(player)
    if not isinstance(player, Policy):
        return _UsersPolicy(player, name)
    if not isinstance(player, BuiltIn):
        inherited = (MethodType(Policy.choose, player), MethodType(Policy.act, player))
        own = (method for method in (player.choose, player.act) if method not in inherited)
        _check_signatures(name or type(player).__name__, *own)
    return player


def _check_signatures(name: str, *methods: Any) -> None:
    """One usable method is enough: an object's `act` or `choose` may have another purpose."""
    if methods and not any(callable(each) and errors.accepts(each, 1) for each in methods):
        raise BadType(
            f"The policy {name} must be a function of one view, or implement choose(view) or "
            "act(views), with no other argument that is required."
        )
