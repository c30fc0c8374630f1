"""OpenSpiel: a game converted either way, and its bots and policies seated at our tables."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from hearts_env.common.errors import BadType, BadValue, missing_extra
from hearts_env.engine.cards import SEATS
from hearts_env.engine.randomness import checked_seed
from hearts_env.engine.state import DIRECTIONS, RULE_FLAGS
from hearts_env.game.cards import Card
from hearts_env.game.game import Game
from hearts_env.game.rules import Rules, RulesSpec, make_rules
from hearts_env.game.view import View
from hearts_env.policies import Policy, on_turn
from hearts_env.policies.scoring import checked_temperature
from hearts_env.records.histories import FROM_OPENSPIEL, deal_and_moves

try:
    import pyspiel
except ModuleNotFoundError as error:
    raise missing_extra("OpenSpiel", "openspiel") from error

__all__ = ["as_policy", "from_action", "from_openspiel", "load_game", "to_action", "to_openspiel"]

_SHARED_FLAGS = tuple(flag for flag in RULE_FLAGS if flag != "moon_needs_jd")


def to_action(card: int | str) -> int:
    """Give OpenSpiel's number for a card, which is `4 * rank + suit`.

    Args:
        card: A `Card`, our number for it, or its name.

    Returns:
        OpenSpiel's action.

    Examples:
        >>> from hearts_env.integrations.openspiel import to_action
        >>> to_action("QS")
        43
    """
    return FROM_OPENSPIEL.index(Card(card))


def from_action(action: int) -> Card:
    """Give the card that one of OpenSpiel's actions stands for.

    Args:
        action: OpenSpiel's number, from 0 to 51.

    Returns:
        The `Card`.

    Examples:
        >>> from hearts_env.integrations.openspiel import from_action
        >>> from_action(43)
        QS
    """
    return Card(FROM_OPENSPIEL[Card(action)])


def load_game(rules: RulesSpec = "standard") -> Any:
    """Load OpenSpiel's Hearts with the parameters that match our rules.

    Args:
        rules: A `Rules`, a preset's name, or a dict of fields.

    Returns:
        A `pyspiel.Game`.

    Raises:
        ValueError: OpenSpiel lacks the rule: `moon_needs_jd`, or any `moon` but `"add"`.

    Examples:
        >>> from hearts_env.integrations.openspiel import load_game
        >>> load_game("openspiel").get_parameters()["qs_breaks_hearts"]
        True
    """
    rules = make_rules(rules)
    if rules.moon != "add" or rules.moon_needs_jd:
        raise BadValue("OpenSpiel can only score a moon with moon='add' and moon_needs_jd=False.")
    parameters = {flag: getattr(rules, flag) for flag in _SHARED_FLAGS}
    parameters["pass_cards"] = set(rules.pass_cycle) != {"hold"}
    return pyspiel.load_game("hearts", parameters)


def to_openspiel(game: Game) -> Any:
    """Convert the hand being played, or the last one, to a state of OpenSpiel's.

    Args:
        game: A `Game`. OpenSpiel has no matches, so earlier scores are left behind.

    Returns:
        A `pyspiel.State`.

    Raises:
        TypeError: It is not a game.

    Examples:
        >>> from hearts_env import Game
        >>> from hearts_env.integrations.openspiel import to_openspiel
        >>> to_openspiel(Game(seed=0, direction="hold")).legal_actions()
        [0]
    """
    if not isinstance(game, Game):
        raise BadType(f"Expected a hearts_env.Game, not {game!r:.60}.")
    views = [game.view(seat) for seat in range(SEATS)]
    dealt = [card for round_ in zip(*map(_dealt, views), strict=True) for card in round_]
    passed = [card for view in views for card in view.passed]
    state = load_game(game.rules).new_initial_state()
    state.apply_action(DIRECTIONS.index(views[0].direction))
    for card in (*dealt, *passed, *(card for _, card in views[0].plays)):
        state.apply_action(to_action(card))
    return state


def _dealt(view: View) -> list[Card]:
    played = (card for seat, card in view.plays if seat == view.seat)
    return sorted({*view.hand, *view.passed, *played} - {*view.received})


def from_openspiel(state: Any) -> Game:
    """Convert a state of OpenSpiel's Hearts to a game.

    Args:
        state: A `pyspiel.State`.

    Returns:
        A `Game` of one hand, at the same point and under the same rules.

    Raises:
        TypeError: It is not a state of Hearts.
        ValueError: The state is still dealing.

    Examples:
        >>> from hearts_env import Game
        >>> from hearts_env.integrations.openspiel import from_openspiel, to_openspiel
        >>> game = Game(seed=0)
        >>> from_openspiel(to_openspiel(game)).view().hand == game.view().hand
        True
    """
    if not isinstance(state, pyspiel.State) or state.get_game().get_type().short_name != "hearts":
        raise BadType(f"Expected a state of OpenSpiel's 'hearts', not {state!r:.60}.")
    if state.is_chance_node():
        raise BadValue("The state is still dealing. Apply its chance outcomes first.")
    parameters = state.get_game().get_parameters()
    fields = {flag: parameters[flag] for flag in _SHARED_FLAGS}
    rules = Rules(**fields) if parameters["pass_cards"] else Rules(("hold",), **fields)
    direction, *actions = state.history()
    deal, moves = deal_and_moves(actions)
    game = Game(rules, deal=deal, direction=DIRECTIONS[direction])
    for card in moves:
        game.play(card)
    return game


def as_policy(
    player: Any, seed: int = 0, *, temperature: float = 1, name: str | None = None
) -> Policy:
    """Seat an OpenSpiel policy, or a list of four bots as `pyspiel.evaluate_bots` takes.

    A state holds all four hands, so the player is given one that is sampled from its seat's view.
    Its information state is the true one, and a bot that reads other hands, as MCTS does, reads a
    guess. A lone legal card is played without asking.

    One bot serves many tables, so before each move it is restarted and taken through the hand so
    far. `inform_action` tells it of every move but its own, which it learns of through
    `force_action` or else `restart_at`. A bot that listens and has neither gets a warning.
    OpenSpiel 2.0.2's `pyspiel.ISMCTSBot` can crash the process on Hearts, with or without this
    adapter.

    Args:
        player: A policy with `action_probabilities`, or a bot for each seat.
        seed: Decides the sampled states and the draws.
        temperature: At 1 a policy's probabilities are sampled as they stand. A lower one sharpens
            them, and 0 plays the likeliest card.
        name: What results call the policy. By default it is the player's class.

    Returns:
        A `Policy`.

    Raises:
        TypeError: The player is neither of the two kinds.
        ValueError: Bots were given a temperature.

    Examples:
        >>> from open_spiel.python.policy import UniformRandomPolicy
        >>> from hearts_env import Game
        >>> from hearts_env.integrations.openspiel import as_policy, load_game
        >>> view = Game(seed=0).view()
        >>> as_policy(UniformRandomPolicy(load_game())).choose(view) in view.legal
        True
    """
    if hasattr(player, "action_probabilities"):
        draw = partial(_draw_action, player, checked_temperature(temperature))
        return _Seated(draw, name or type(player).__name__, seed)
    bots = player if isinstance(player, Sequence) else ()
    if len(bots) != SEATS or not all(isinstance(bot, pyspiel.Bot) for bot in bots):
        raise BadType(
            f"Expected an OpenSpiel policy or a list of four bots, not {player!r:.60}. "
            "A bot may be tied to its seat; if yours is not, pass [bot] * 4."
        )
    if temperature != 1:
        raise BadValue("Bots give no probabilities, so they cannot take a temperature.")
    return _Seated(partial(_ask_bot, bots), name or type(bots[0]).__name__, seed)


class _Seated(Policy):
    def __init__(self, action: Callable[[Any, np.random.Generator], int], name: str, seed: int):
        self._action, self.name, self._seed = action, name, checked_seed(seed)

    def choose(self, view: View) -> Card:
        on_turn([view])
        if len(view.legal) == 1:  # OpenSpiel's PolicyBot takes a lone action 0, the 2C, for none
            return view.legal[0]
        # Drawn from the view alone, so that the batch size cannot change a result.
        moment = view.key % 2**64, len(view.passed), len(view.plays), *map(int, view.hand)
        rng = np.random.default_rng([self._seed, *moment])
        state = to_openspiel(view.sample(int(rng.integers(2**62))))
        return from_action(self._action(state, rng))


def _draw_action(policy: Any, temperature: float, state: Any, rng: np.random.Generator) -> int:
    actions, given = zip(*policy.action_probabilities(state).items(), strict=True)
    if not temperature:
        return actions[np.argmax(given)]
    weights = np.divide(given, max(given)) ** (1 / temperature)
    return int(rng.choice(actions, p=weights / weights.sum()))


def _ask_bot(bots: Sequence[Any], state: Any, _rng: np.random.Generator) -> int:
    seat = state.current_player()
    bot, past = bots[seat], state.get_game().new_initial_state()
    bot.restart()  # one bot serves many tables, so it is told each hand from the start
    for action in state.history():
        if past.current_player() == seat:
            _replay_own_move(bot, past, action)
        else:
            bot.inform_action(past, past.current_player(), action)
        past.apply_action(action)
    return bot.step(state)


def _replay_own_move(bot: Any, state: Any, action: int) -> None:
    """Let a bot know of its own earlier move, of which `evaluate_bots` would never inform it."""
    if bot.provides_force_action():
        bot.force_action(state, action)
    elif _defines(bot, "restart_at"):
        bot.restart_at(state.child(action))
    elif _defines(bot, "inform_action"):
        warnings.warn(
            f"{type(bot).__name__} follows the others' moves, but cannot be reminded of its own. "
            "If it needs them, give it force_action or restart_at.",
            stacklevel=1,
        )


def _defines(bot: Any, method: str) -> bool:
    compiled = type(bot).__module__.startswith("pyspiel")  # whose overrides Python cannot see
    return compiled or getattr(type(bot), method) is not getattr(pyspiel.Bot, method)
