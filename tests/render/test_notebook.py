import re

import pytest

from hearts_env import Card, Game, View


def faces(thing):
    return {*map(Card, re.findall(r'title="(\w\w)"', thing._repr_html_()))}


@pytest.mark.parametrize("direction", ["hold", "left"])
def test_a_view_shows_its_own_cards_and_nothing_of_the_other_hands(direction):
    game = Game(seed=1, direction=direction)
    while not game.over:
        for view in map(game.view, range(4)):
            public = {card for _, card in view.trick or view.plays[-4:]}
            assert faces(view) == {*view.hand, *view.passed, *view.received, *public}
            assert view.sample(0).view(view.seat)._repr_html_() == view._repr_html_()
        game.play(game.legal_cards()[-1])
    assert "The hand is over" in game.view()._repr_html_()
    assert "Game over" in game._repr_html_()


def test_a_game_shows_every_hand_and_the_cards_picked():
    game = Game(seed=1, direction="left")
    for _ in range(5):
        game.play(game.legal_cards()[0])
    assert len(faces(game)) == 52


def test_a_typed_position_shows_the_backs_of_the_cards_that_are_left():
    html = View.from_dict({"hand": "Q32.T98.7654.43", "plays": "2C 5C AC 9C 4S 5S"})._repr_html_()
    assert html.count("></span>") == 12 + 11 + 11
