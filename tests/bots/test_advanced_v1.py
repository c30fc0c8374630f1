"""What `advanced-v1` does better than `advanced-v0`."""

import numpy as np
import pytest

from hearts_env import Card, Game, Tables, View, Views, evaluate, make_policy
from tests.bots.test_habits import WEST_LEADS, choice
from tests.helpers import play

SUIT = np.arange(52) // 13
PENALTY = (Card("2H") // 13 == SUIT) | (np.arange(52) == Card("QS"))


def test_does_not_lead_the_last_heart():
    game = Game(
        deal="N:95.T43.J654.QT92 QT763.AK765.K.54 AKJ42.Q98.QT3.A7 8.J2.A9872.KJ863",
        direction="hold",
    )
    play(game, "2C 4C AC KC  7C 6C 9C 5C  9S 6S JS 8S  4S JH 5S 3S  3H 5H 8H 2H  3D AD JD KD")
    play(game, "3C TC QS QH  4D KH TD 7D  9H 8C 4H 6H  QD 8D 5D AH  2S JC TH 7S")
    assert set(map(str, game.legal_cards())) == {"7H", "TS"}
    assert make_policy("advanced-v1").choose(game.view()) == Card("TS")


def leads_in_endings(rules):
    """Leads from two to four cards, once two seats have points and so nobody can shoot."""
    tables, players, found = Tables(400, seed=0, rules=rules), make_policy("mixed"), []
    tables.reset()
    for _ in range(64):
        views = tables.views()
        packed = views.packed
        late = np.isin(packed["play_count"], (36, 40, 44))
        found += list(views[late & ((packed["points"] > 0).sum(axis=1) > 1)])
        tables.step(players.act(views))
    return Views.of(found)


def sure_to_take_points(views, worlds=200):
    """(n, 52): whether a lead takes points in every sampled deal, whatever the others reply."""
    games = views.sample(worlds, seed=0)
    others = np.arange(4) != games.turn[:, None]
    hands = games.packed["hands"][others].reshape(-1, 3)
    bits = 1 << np.arange(52)
    sure = np.zeros((len(games), 52), bool)
    for card in range(52):
        suit = bits[SUIT[card] == SUIT].sum()
        replies = np.where(hands & suit, hands & suit, hands)
        wins = (hands & suit < 1 << card).all(axis=1)
        sure[:, card] = wins & (PENALTY[card] | (replies & bits[~PENALTY].sum() == 0).any(axis=1))
    return sure.reshape(len(views), worlds, 52).all(axis=1)


@pytest.mark.parametrize("rules", ["standard", "openspiel"])
def test_never_leads_into_sure_points_if_another_card_need_not(rules):
    views = leads_in_endings(rules)
    sure, legal = sure_to_take_points(views), views.action_mask == 1
    matters = (legal & sure).any(axis=1) & (legal & ~sure).any(axis=1)

    def blunders(name):
        return sure[np.arange(len(views)), make_policy(name).act(views)][matters].sum()

    assert matters.sum() > 100
    assert blunders("advanced-v0") > 20
    assert blunders("advanced-v1") == 0


def test_does_not_throw_away_a_sure_moon():
    plays = (
        "2C 8C TD KC TS 2S 7S JS 8S 6S QS 5S QD 8D JD 4D 9D 6D 7D KD 2D 3D AH TH "
        "5D 4H JH 9H AD KS 8H 6H TC 6C 5H 7C JC 3C 3S 2H QC 4C 4S 3H"
    )
    view = View.from_dict({"seat": 3, "leader": 3, "hand": "5C AC", "plays": plays})
    assert view.points == (0, 0, 0, 23)
    assert make_policy("advanced-v1").choose(view) == Card("AC")  # which drops 9♣


def test_ducks_low_to_keep_a_stopper():
    hand = "4C 3S 4S 4D 5D 6D KD 2H 3H 4H 5H 6C 7C"
    plays = f"{WEST_LEADS} WAS N2S EQS S3S WKS N5S E9H S4S WAD N2D E3D"
    assert choice("advanced-v0", hand, plays) == "KD"
    assert choice("advanced-v1", hand, plays) != "KD"


def test_concedes_far_fewer_moons_to_a_good_shooter():
    old, new = (
        evaluate(name, "expert-v0", 1500, seats=2) for name in ("advanced-v0", "advanced-v1")
    )
    assert new.moons_conceded < 0.7 * old.moons_conceded


def test_wins_matches_against_advanced():
    result = evaluate("advanced-v1", "advanced-v0", deals=500, seats=2, episode="match")
    assert result.win_rate_ci95[0] > 0.5


def test_runs_inside_the_simulator_beside_advanced():
    def scores(opponents):
        tables = Tables(200, seed=0, opponents=opponents)
        step, seen = tables.reset(), []
        for _ in range(20):
            step = tables.step(step.action_mask.argmax(axis=1))
            seen.append(step.scores)
        return tables.simulator.lineup.all_compiled, np.array(seen).tolist()

    class Asked:
        act = staticmethod(make_policy("advanced-v1").act)

    compiled, played = scores(["advanced-v0", "pool:advanced-v1=1", "advanced-v1"])
    assert compiled
    assert scores(["advanced-v0", Asked(), Asked()]) == (False, played)
    assert scores("advanced-v0") != (True, played)
