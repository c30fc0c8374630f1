"""Hands in which North, named "mine", plays well but for one known blunder."""

import itertools

from hearts_env import Card, Game, Record, make_policy

QUEEN = Card("QS")


def can_catch_own_queen(view):
    """Last to a spade trick that it could duck, with a spade to spare and no moon to shoot."""
    spades = [card for _, card in view.trick if card.suit == QUEEN.suit]
    last = len(view.trick) == 3 and view.trick[0][1] in spades and max(spades) < QUEEN
    ducks = last and QUEEN in view.legal and view.legal[1] < max(spades)
    return ducks and any(view.points[1:])


def hands_with_blunders(count):
    """The records, with a sound hand after each spoilt one, and each blunder's hand and move."""
    bot, records, planted = make_policy("advanced-v0"), [], set()
    for seed in itertools.count():
        game, blunder, spoil = Game(seed=seed), None, len(records) % 2 == 0
        for move in itertools.takewhile(lambda _, game=game: not game.over, itertools.count()):
            view = game.view()
            if spoil and view.seat == 0 and len(view.legal) > 2 and can_catch_own_queen(view):
                blunder = len(records), move
            game.play(QUEEN if blunder == (len(records), move) else bot.choose(view))
        if blunder or not spoil:
            records.append(Record(**vars(game.hands[0]), players=("mine", "b", "c", "d")))
            planted |= {blunder} - {None}
        if len(records) == 2 * count:
            return records, planted
