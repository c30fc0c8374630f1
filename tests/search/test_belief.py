import collections
import itertools
import pickle

import numpy as np
import pytest

from hearts_env import Belief, Card, Game, Tables, View, Views, make_policy
from hearts_env.inference import clues
from hearts_env.view import masks_of
from tests.helpers import PRESETS, play
from tools import measure_belief


def played(moves, rules="standard", player="random", n=40):
    tables, policy = Tables(n, seed=1, rules=rules), make_policy(player)
    tables.reset(options={"direction": "left"})
    for _ in range(moves):
        tables.step(policy.act(tables.views()))
    return tables.views()


def hidden_hands(games, seat):
    return np.stack([games.views((seat + step) % 4).packed["hand"] for step in (1, 2, 3)], axis=1)


@pytest.mark.parametrize("rules", PRESETS)
@pytest.mark.parametrize("moves", [0, 7, 12, 13, 30, 47, 62])
def test_every_sample_shows_the_seat_its_own_view_and_can_be_played_out(rules, moves):
    views = played(moves, rules)
    games = Belief().sample(views, 3, seed=0)
    assert list(games.views()) == [view for view in views for _ in range(3)]
    games.playout("random")
    for game in games[::7]:  # its deal, passes and plays make a legal hand
        hand = game.hands[0]
        again = Game(rules, deal=hand.deal, direction=hand.direction)
        for card in (*itertools.chain(*hand.passes), *(card for _, card in hand.plays)):
            again.play(card)
        assert again.scores == game.scores


@pytest.mark.parametrize("moves", [5, 12, 25, 44, 58])
def test_chances_add_up_to_one_holder_and_to_each_hands_size(moves):
    views = played(moves)
    for view, chances in zip(views, Belief().chances(views), strict=True):
        seen = {*view.hand, *(card for _, card in view.plays), *view.passed * view.passing}
        assert chances.sum(0) == pytest.approx([int(card not in seen) for card in range(52)])
        gone = collections.Counter(seat for seat, _ in view.plays)
        sizes = [13 - gone[(view.seat + step) % 4] for step in (1, 2, 3)]
        assert chances.sum(1) == pytest.approx(sizes)


@pytest.mark.parametrize("name", ["learned", "uniform"])
@pytest.mark.parametrize("moves", [14, 35, 55])
def test_samples_come_as_often_as_the_chances_say(name, moves):
    for view in played(moves, n=3):
        games = Belief(name).sample([view], 20_000, seed=3)
        often = masks_of(hidden_hands(games, view.seat)).mean(0)
        assert often == pytest.approx(Belief(name).chances([view])[0], abs=0.017)


def test_the_uniform_belief_is_the_plain_samplers():
    for view in played(41, n=4):
        often = masks_of(hidden_hands(Views.of([view]).sample(20_000, 3), view.seat)).mean(0)
        assert often == pytest.approx(Belief("uniform").chances([view])[0], abs=0.017)


def test_no_play_however_odd_rules_out_a_deal_that_the_rules_allow():
    views = played(52, n=300)
    learned, uniform = (Belief(name).chances(views) for name in ("learned", "uniform"))
    assert np.array_equal(learned > 0, uniform > 0)
    assert np.quantile(learned[learned > 0], 0.01) > 0.003


def test_a_seat_that_throws_a_diamond_is_less_likely_to_hold_the_queen():
    deal = "N:AK2.T98.765.5432 QJT9.76543.AK32. 8765.2.QJT.AKQJT 43.AKQJ.984.9876"
    game = play(Game(deal=deal, direction="hold"), "2C AD AC 6C KC 7C 3C KD")
    learned, uniform = (Belief(name).chances([game.view(2)]) for name in ("learned", "uniform"))
    assert learned[0, 2, Card("QS")] < 0.75 * uniform[0, 2, Card("QS")]


def test_the_order_of_play_changes_the_belief_and_the_encoding():
    high_first, low_first = "AD QD JD TD KD 5D 6D 7D", "AD 5D 6D 7D KD QD JD TD"
    position = {"hand": "432.5432.2.43", "leader": "E"}
    views = [
        View.from_dict(position | {"plays": f"2C 5C 6C 7C {order}"})
        for order in (high_first, low_first)
    ]
    assert np.array_equal(*Views.of(views).encode("cards"))
    assert not np.allclose(*Belief().chances(views), atol=0.01)
    assert not np.allclose(*Views.of(views).encode("cards-v1"), atol=0.01)


@pytest.mark.parametrize(("name", "most"), [("expert-v1", 0.93), ("advanced", 1), ("random", 1.2)])
def test_its_log_loss_against_the_uniform_beliefs(name, most):
    (uniform, learned), held = measure_belief.forecasts(name, tables=60, seed=5)
    assert np.log(learned[held]).mean() / np.log(uniform[held]).mean() < most
    assert measure_belief.calibration_error(uniform, held) < 0.01


def test_a_view_gets_the_same_samples_in_any_batch_and_after_pickling():
    views, belief = played(30), pickle.loads(pickle.dumps(Belief()))
    alone = belief.sample([views[9]], 4, seed=2).packed.tobytes()
    assert Belief("learned-v0").sample(views, 4, seed=2)[36:40].packed.tobytes() == alone
    assert belief.sample([views[9]], 4, seed=3).packed.tobytes() != alone
    assert len(belief.sample([], 4)) == len(belief.chances([])) == 0


def test_the_shipped_table_fits_the_clues():
    assert (clues.LEARNED.shape, clues.LEARNED.dtype) == ((clues.ROWS, clues.COLUMNS), np.int8)


def test_an_unknown_belief_is_refused():
    with pytest.raises(ValueError, match="Did you mean 'learned'"):
        Belief("learnt")
