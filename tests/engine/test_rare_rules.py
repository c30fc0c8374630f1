"""Rigged deals for the rules that random ones almost never reach."""

import pytest

from hearts_env import Card, Game, IllegalAction, hearts_v0
from tests.helpers import cards, deal_with, play, suit

HEARTS = suit("H")
TWELVE_HEARTS = HEARTS.removeprefix("2H ")
ONE_SUIT_EACH = deal_with(suit("C"), suit("D"), HEARTS, suit("S"))


def rigged(deal, rules="standard", **keywords):
    return Game(rules, deal=deal, direction="hold", **keywords)


def finish(game):
    """Everyone plays their lowest card until the hand ends."""
    hands = len(game.hands)
    while len(game.hands) == hands:
        game.play(game.legal_cards()[0])
    return game.hands[-1].scores


def test_a_hand_of_nothing_but_points_may_play_any_on_trick_one():
    game = play(rigged(deal_with("2C", TWELVE_HEARTS + " QS")), "2C")
    assert game.legal_cards() == tuple(cards(TWELVE_HEARTS + " QS"))


def test_one_harmless_card_must_be_played_on_trick_one():
    deal = deal_with("2C", TWELVE_HEARTS + " 5D")
    game = play(rigged(deal), "2C")
    assert game.legal_cards() == (Card("5D"),)
    with pytest.raises(IllegalAction, match=r"first trick.*Legal cards: 5D\."):
        game.play("AH")
    assert len(play(rigged(deal, {"no_pts_on_first_trick": False}), "2C").legal_cards()) == 13


def east_on_lead(hand, rules="standard"):
    return play(rigged(deal_with("2C", "AC " + hand, "3C", "4C"), rules), "2C AC 3C 4C")


def test_only_hearts_may_be_led_unbroken():
    assert east_on_lead(TWELVE_HEARTS).legal_cards() == tuple(cards(TWELVE_HEARTS))


def test_the_queen_must_be_led_before_unbroken_hearts():
    hand = TWELVE_HEARTS.replace("3H", "QS")
    game = east_on_lead(hand)
    assert game.legal_cards() == (Card("QS"),)
    with pytest.raises(IllegalAction, match="until they are broken"):
        game.play("AH")
    assert len(east_on_lead(hand, {"can_lead_hearts_instead_of_qs": True}).legal_cards()) == 12
    assert len(east_on_lead(hand, {"must_break_hearts": False}).legal_cards()) == 12


@pytest.mark.parametrize(("rules", "broken"), [("standard", False), ("openspiel", True)])
def test_whether_the_queen_breaks_hearts(rules, broken):
    deal = deal_with("2C 2S", "AC QS 5H 5D", "3C 3S", "4C 4S")
    game = play(rigged(deal, rules), "2C AC 3C 4C QS 3S 4S 2S")
    assert (Card("5H") in game.legal_cards()) == broken


@pytest.mark.parametrize("heart", cards(HEARTS), ids=str)
def test_each_heart_breaks_hearts(heart):
    other = "3H" if heart == Card("2H") else "2H"
    south = suit("S").replace("2S", str(heart)).replace("3S", "3C")
    game = rigged(deal_with("2C 2D", f"AC AD {other} 5C", south, "4C 4D"))
    assert Card(other) not in play(game, "2C AC 3C 4C").legal_cards()
    assert Card(other) in play(game, f"AD {heart} 4D 2D").legal_cards()


@pytest.mark.parametrize(
    ("rules", "scores"),
    [
        ("standard", (0, 26, 26, 26)),
        ("omnibus", (-10, 26, 26, 26)),
        ({"moon": "subtract"}, (-26, 0, 0, 0)),
        ({"moon": "off"}, (26, 0, 0, 0)),
        ({"moon": "off", "avoid_all_tricks_bonus": True}, (26, -5, -5, -5)),
        ({"avoid_all_tricks_bonus": True}, (0, 26, 26, 26)),
    ],
    ids=str,
)
def test_thirteen_clubs_take_everything(rules, scores):
    game = rigged(ONE_SUIT_EACH, rules)
    assert game.legal_cards() == (Card("2C"),)
    assert finish(game) == scores


def test_twenty_five_points_is_no_moon():
    north, east = suit("C").replace("3C", "2D"), suit("D").replace("2D", "3C")
    game = rigged(deal_with(north, east, HEARTS, suit("S")), {"can_lead_any_club": True})
    play(game, "AC 3C 2H 2S")
    while len(game.legal_cards()) > 1 or game.turn != 0:
        game.play(next(card for card in game.legal_cards() if card != Card("2D")))
    assert finish(game) == (25, 1, 0, 0)


@pytest.mark.parametrize(
    ("rules", "scores"),
    [
        ({"jd_bonus": True, "moon_needs_jd": True}, (26, -10, 0, 0)),
        ({"jd_bonus": True}, (0, 16, 26, 26)),
    ],
    ids=str,
)
def test_a_moon_without_the_jack(rules, scores):
    north, east = suit("C").replace("3C", "2D"), suit("D").replace("2D", "3C")
    south, west = HEARTS.replace("2H", "2S"), suit("S").replace("2S", "2H")
    any_order = {"can_lead_any_club": True, "no_pts_on_first_trick": False}
    game = play(rigged(deal_with(north, east, south, west), rules | any_order), "AC")
    last_trick = cards("2D JD 2S 3S")
    for _ in range(47):
        game.play(next(card for card in game.legal_cards() if card not in last_trick))
    assert game.view().points == (26, 0, 0, 0)
    assert finish(game) == scores


def test_a_tie_at_the_target_ends_the_match_and_shares_the_win():
    rules = {"target": 26, "moon": "off"}
    game = rigged(ONE_SUIT_EACH, rules, episode="match")
    assert finish(game) == (26, 0, 0, 0)
    assert game.over
    assert not game.truncated

    env, shares = hearts_v0.env(rules=rules, episode="match", reward="win"), {}
    env.reset(options={"deal": ONE_SUIT_EACH, "direction": "hold"})
    for agent in env.agent_iter():
        observation, shares[agent], over, _, _ = env.last()
        env.step(None if over else observation["action_mask"].argmax())
    assert [shares[agent] for agent in env.possible_agents] == pytest.approx([0, *[1 / 3] * 3])


def test_three_seats_reaching_the_target_together_end_the_match():
    game = rigged(ONE_SUIT_EACH, {"target": 26}, episode="match")
    finish(game)
    assert (game.over, game.scores) == (True, (0, 26, 26, 26))


def test_one_point_short_of_the_target_plays_on():
    game = rigged(ONE_SUIT_EACH, {"target": 27}, episode="match")
    finish(game)
    assert not game.over


def test_a_match_is_truncated_at_max_hands():
    game = rigged(ONE_SUIT_EACH, {"max_hands": 1}, episode="match")
    finish(game)
    assert game.over
    assert game.truncated
