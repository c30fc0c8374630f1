"""What a reset's seed and options do to tables."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from hearts_env.common.errors import BadType, BadValue, near_match, unknown
from hearts_env.compiler.memory import Rows
from hearts_env.engine.moves import NEW_EPISODE
from hearts_env.engine.state import EPISODES
from hearts_env.envs.simulator.kernels import TAKE_SEATS, start_from_games
from hearts_env.game.game import Game, seed_episodes, start_episode, tables_of
from hearts_env.game.games import Games
from hearts_env.game.rules import Rules, describe_rules

Seeds: TypeAlias = int | Sequence[int | None] | None  # for all the tables, or one for each
Options: TypeAlias = Mapping[str, Any] | None

_OPTIONS = ("deal", "direction", "game", "games")
NO_TURN = "The opponents finish that game before your first turn, so it cannot begin an episode."


def prepare(
    tables: Rows,
    rules: Rules,
    seed: Seeds,
    options: Options,
    rows: NDArray[np.int64] | None,
    is_endgame: bool,
) -> int:
    """Make some rows, or all of them, ready to play. Returns the command that starts them."""
    if not isinstance(options, Mapping | None):
        raise BadType(f"options must be a dict, not {options!r:.40}.")
    deal, direction, game, games = _read_options(options) if options else (None,) * len(_OPTIONS)
    if is_endgame and (deal is not None or direction is not None):
        raise BadValue(
            "A deal or a direction begins a whole hand, so it cannot be used with start. To fix "
            "the cards of an endgame, give the option game or games."
        )
    chosen = range(len(tables)) if rows is None else rows.tolist()
    # Unseeded tables get a random seed only now, so that copies made before a reset differ.
    unseeded = not tables["deal_key"][0]
    if isinstance(seed, Sequence):
        for row in chosen:
            if seed[row] is not None or unseeded:
                seed_episodes(tables[row : row + 1], seed[row])
    elif rows is None and (seed is not None or unseeded):
        seed_episodes(tables, seed)
    elif seed is not None:
        for row in chosen:
            seed_episodes(tables[row : row + 1], seed, first_number=row)
    tables["rewards"][slice(None) if rows is None else rows] = 0
    if game is not None or games is not None:
        if sum(option is not None for option in (deal, direction, game, games)) > 1:
            raise BadValue("Give a game, or games, or a deal and a direction, but no mixture.")
        rows = np.array(chosen, np.int64)
        start_from_games(tables, rows, _positions(game, games, tables, rules, rows))
        return TAKE_SEATS
    if deal is None and direction is None:
        return NEW_EPISODE
    for row in chosen:
        start_episode(tables[row : row + 1], rules, deal, direction)
    return TAKE_SEATS


def _positions(game: Any, games: Any, tables: Rows, rules: Rules, rows: NDArray) -> Rows:
    """The table of the one game, or those of the games, once `rows` can play on from them."""
    if not (isinstance(game, Game) or isinstance(games, Sequence)):
        raise BadType("The option game takes one Game, and games takes Games or a list of them.")
    if isinstance(games, Games):
        packed, their_rules = games.packed, games.rules
    else:
        packed, their_rules = tables_of([game] if games is None else games)
    if games is not None and len(packed) != len(tables):
        raise BadValue(f"games needs one game a table: {len(tables):,}, not {len(packed):,}.")
    if their_rules != rules:
        raise BadValue(
            f"The game's rules are {describe_rules(their_rules)!r}, "
            f"but the environment's are {describe_rules(rules)!r}."
        )
    rows = rows % len(packed)  # one game serves every table
    is_match = bool(tables["is_match"][0])
    episode = f"is a {EPISODES[not is_match]}, but an episode here is a {EPISODES[is_match]}"
    faults = {episode: packed["is_match"] != is_match, "is over": packed["legal"] == 0}
    for fault, faulty in faults.items():
        if faulty[rows].any():
            which = "The game" if games is None else f"Game {rows[faulty[rows].argmax()]}"
            raise BadValue(f"{which} {fault}.")
    return packed


def _read_options(options: Mapping[str, Any]) -> tuple[Any, ...]:
    for name in options.keys() - _OPTIONS:
        if near_match(name, _OPTIONS):
            raise BadValue(unknown("reset option", name, _OPTIONS))
        # Wrappers and PettingZoo's own tests pass options of their own.
        warnings.warn(f"{unknown('reset option', name, _OPTIONS)} It is ignored.", stacklevel=5)
    return tuple(map(options.get, _OPTIONS))
