"""Asking a network with memory about a seat that it has not been playing."""

import contextlib
from collections.abc import Iterator

from hearts_env.engine.moves import RESTART_HAND, move_first
from hearts_env.game.cards import cards_in
from hearts_env.game.game import Game, game_at, tables_of
from hearts_env.policies.protocol import Policy, ask_one, forget, has_memory


@contextlib.contextmanager
def caught_up(policy: Policy, game: Game) -> Iterator[Game]:
    """The same position, once the policy has been shown the mover's decisions in this hand.

    It has other keys, so a state that the policy keeps for the real seat is left alone.
    """
    if not has_memory(policy):
        yield game
        return
    tables, rules = tables_of(game)
    picks = [card for passed in tables[0]["passed"] for card in cards_in(passed)]
    tables["keys"] ^= 1
    move_first(tables, RESTART_HAND)
    replay = game_at(tables, rules)
    try:
        for card in [*picks, *(card for _, card in game.view().plays)]:
            if replay.turn == game.turn:
                ask_one(policy, replay.view())
            replay.play(card)
        yield replay
    finally:
        forget(policy, [replay.view(game.turn)])
