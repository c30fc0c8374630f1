import itertools
import pickle
import random

import numpy as np
import pytest
from scipy.stats import chisquare

from hearts_env import Endgame, Game, IllegalAction
from hearts_env.game.cards import format_deal
from tests.helpers import hold_hand, play_randomly

RARE = {"can_lead_any_club": True, "can_lead_hearts_instead_of_qs": True}


def hands_of(games):
    return [*map(tuple, games.packed["hands"].tolist())]


@pytest.mark.parametrize(
    ("name", "deals", "cards"),
    [
        ("two-tricks", 2520, "3D 9D 7H 9H TH TS QS AS"),
        ("three-tricks", 369_600, "2D TD KD 3H 4H 8H QH 4S 6S 8S QS KS"),
    ],
)
def test_the_shipped_endgames_stay_as_they_are(name, deals, cards):
    endgame = Endgame(name)
    assert (endgame.name, endgame.deals) == (f"{name}-v0", deals)
    assert " ".join(map(str, endgame.cards)) == cards
    copy = pickle.loads(pickle.dumps(endgame))
    assert (copy, copy.name) == (Endgame(endgame.name), endgame.name)


@pytest.mark.parametrize(("rules", "seed"), [("standard", 0), ("openspiel", 1), (RARE, 2)])
def test_its_deals_are_those_in_which_the_plays_were_legal(rules, seed):
    endgame, legal = Endgame(hold_hand(rules, seed)), []
    played = [[card for who, card in endgame.plays if who == seat] for seat in range(4)]
    for holders in set(itertools.permutations([0, 1, 2, 3] * 2)):
        hands = [[*itertools.compress(endgame.cards, np.equal(holders, s))] for s in range(4)]
        deal = format_deal(old + new for old, new in zip(played, hands, strict=True))
        game = Game(rules, deal=deal, direction="hold")
        try:
            for _, card in endgame.plays:
                game.play(card)
        except IllegalAction:
            continue
        legal.append(tuple(sum(1 << card for card in hand) for hand in hands))
    assert 1 < len(legal) < 2520
    assert sorted(hands_of(endgame.games())) == sorted(legal)


def test_deals_are_drawn_evenly():
    endgame = Endgame("two-tricks")
    hands, counts = np.unique(hands_of(endgame.sample(25_200, seed=0)), axis=0, return_counts=True)
    assert len(hands) > 2515
    assert chisquare(counts).pvalue > 0.001


def test_only_the_public_history_is_kept():
    game = hold_hand("standard", 0)
    endgames = Endgame(game), Endgame(game.view().sample(seed=1))
    assert len({*endgames}) == len({each.name for each in endgames}) == 1
    assert len({each.sample(9, seed=0).packed.tobytes() for each in endgames}) == 1
    assert Endgame(hold_hand("standard", 1)).name != endgames[0].name


def test_a_hand_of_a_match_stands_alone():
    match = Game(episode="match", seed=0, direction="hold", scores=[90, 5, 5, 4])
    endgame = Endgame(play_randomly(match, random.Random(0), 44))
    alone = Endgame(hold_hand("standard", 0))
    assert endgame.games().packed.tobytes() == alone.games().packed.tobytes()


@pytest.mark.parametrize(
    ("direction", "moves", "reason"),
    [
        ("left", 56, "no pass, and this one passes left"),
        ("hold", 45, "in the middle of one"),
        ("hold", 36, "at most three tricks to play, and this game has 4"),
        ("hold", 52, "is over"),
    ],
)
def test_a_game_that_is_no_endgame_is_refused(direction, moves, reason):
    with pytest.raises(ValueError, match=reason):
        Endgame(play_randomly(Game(seed=0, direction=direction), random.Random(0), moves))


def test_a_bad_name_or_type_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'two-tricks-v0'"):
        Endgame("two-trick")
    with pytest.raises(TypeError, match="from a Game or a name"):
        Endgame(Game().view())
