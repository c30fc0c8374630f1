import itertools
import json

import numpy as np
import pytest
from click.testing import CliRunner

from hearts_env import Belief, Card, Game, Rules, View, evaluate, make_policy, read_records, review
from hearts_env.arena.review.files import read_review, review_as_json
from hearts_env.arena.review.judge import Judge, choice
from hearts_env.cli import main
from hearts_env.search import winning
from hearts_env.search.passes import before_picks, ranked_passes
from hearts_env.search.race import Race
from tests.helpers import play
from tests.search import endings
from tests.search.test_master_v0 import ENDING, PLAYS, some_views
from tools import measure_judge

QUICK = "master:worlds=8"


def test_it_takes_the_queen_to_keep_a_match_alive_and_says_what_its_values_count():
    plays = """2C JC KC AC 5C 9C 4C QC 2D KD QD 6D 3C 6C 9H TC 2H 4H TH 6H JH 7H 5H 8H 4S TS 3S 8S
        JS KS QS"""
    words = ["advise", "--seat=E", "--leader=E", "--hand=5D TD JD 5S 7S AS", f"--plays={plays}"]
    shown = CliRunner().invoke(main, [*words, "--scores=50,47,70,86"]).stdout
    assert "master-v1 plays AS" in shown
    assert "chance of winning the match" in shown
    alone = json.loads(CliRunner().invoke(main, [*words, "--json"]).stdout)
    assert (alone["unit"], alone["cards"][-1]["card"]) == ("points", "AS")


@pytest.mark.slow
@pytest.mark.parametrize("kind", endings.KINDS)
def test_it_gets_fresh_match_endings_right(kind):
    assert endings.count_right("master", endings.endings(kind, 20, seed=1)) >= 19


@pytest.mark.slow
def test_it_does_not_shoot_a_moon_that_loses():
    assert endings.moons_shot("master:worlds=16", endings.moon_deals(10, seed=1)).sum() <= 1


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("moves", [4, 30, 50])
def test_its_choice_is_its_best_value(episode, moves):
    views, master = some_views(moves, n=5, episode=episode), make_policy(QUICK)
    values = master.values(views)
    assert np.array_equal(np.isfinite(values), views.action_mask)
    assert not np.nanmax(values, axis=1).any()
    assert not values[np.arange(5), master.act(views)].any()


def test_seeds_batches_and_threads_change_nothing():
    views, master = some_views(40, n=6), make_policy("master:worlds=20", seed=1)
    cards, values = master.act(views), master.values(views[:2])
    assert np.array_equal(master.act_on_threads(views[np.arange(12) % 6], 2), np.tile(cards, 2))
    other = make_policy("master:worlds=20", seed=2)
    np.testing.assert_equal(other.values(views[np.array([1, 1, 0])]), values[[1, 1, 0]])
    assert len(master.act([])) == len(master.values([])) == 0


@pytest.mark.parametrize("scores", [None, (60, 66, 58, 64)])
def test_values_are_edges_in_a_hand_and_chances_of_winning_in_a_match(scores):
    episode = "match" if scores else "hand"
    view = play(Game(episode=episode, deal=ENDING, direction="hold", scores=scores), PLAYS).view()
    means = []
    for card in view.legal:
        games = Belief("neural-v1").sample([view], 1000, seed=1)
        games.play(np.full(1000, card))
        games.playout("expert-v1")
        own = games.scores[:, view.seat]
        chances = winning.win_chances(games.scores, 99, view.rules)[:, view.seat]
        means.append(np.mean(100 * chances if scores else (games.scores.sum(1) - own) / 3 - own))
    values = make_policy("master:worlds=1000").values([view])[0, list(view.legal)]
    assert np.ptp(means) > 0.3
    assert values == pytest.approx(np.array(means) - max(means), abs=0.25 * np.ptp(means))


def test_a_pass_is_valued_as_three_cards():
    game, master = Game(seed=5, direction="left"), make_policy(QUICK)
    for _ in range(3):
        game.play(game.legal_cards()[0])
    start, best = game.view(), choice(master, game)
    passes, logs = ranked_passes(make_policy("expert-v1"), start)
    assert (passes[0].tolist(), np.exp(logs).sum()) == (best, pytest.approx(1))
    assert not master.values([start])[0, best].any()
    worst = passes[-1].tolist()
    assert Judge(master).verdict(game, [*map(Card, worst)], best).cost > 0
    game.play(min({*worst} - {*best}))  # it can also finish a pass that it would not have begun
    assert before_picks(game.view()) == start
    assert master.values([game.view()])[0, master.choose(game.view())] == 0


@pytest.mark.parametrize(
    ("favourite", "other"),
    [
        ([0] * 16, [0] * 15 + [20]),  # a certain loss
        ([100] * 15 + [60], [100] * 16),  # a certain win
        (range(16), np.arange(16) + 0.5),  # a certain gain
    ],
)
def test_the_network_never_outvotes_a_certain_result(favourite, other):
    view = Game(episode="match", scores=(70, 60, 95, 80)).view()
    race = Race(view, np.array([[1], [2]]), np.array([0, 30.0]), worlds=16)
    race.add(np.array([favourite, other], float), np.ones(16))
    race.drop_hopeless()
    assert race.leader == [2]


def test_noise_alone_does_not_outvote_the_network():
    race = Race(Game().view(), np.array([[1], [2]]), np.array([0, 5.0]), worlds=16)
    race.add(np.array([[0] * 16, [9, -8] * 8], float), np.ones(16))
    race.drop_hopeless()
    assert race.leader == [1]


def test_one_heavy_world_does_not_end_a_race():
    race = Race(Game().view(), np.array([[1], [2]]), np.array([0, 30.0]), worlds=384)
    race.add(np.array([[0], [8.0]]), np.array([300.0]))
    race.drop_hopeless()
    assert len(race.moves) == 2


def test_a_race_counts_each_world_by_its_weight():
    results, leaders = np.array([[0] * 400, [9, -9] * 200], float), []
    for weights in [9, 1], [1, 9]:
        race = Race(Game().view(), np.array([[1], [2]]), np.array([0, 1.0]), worlds=400)
        race.add(results, np.tile(weights, 200))
        race.drop_hopeless()
        leaders += [*race.leader]
    assert leaders == [2, 1]


@pytest.mark.parametrize(("episode", "unit"), [("hand", "points"), ("match", "win")])
def test_a_review_finds_no_mistake_in_its_own_hints(episode, unit, tmp_path):
    file, master = tmp_path / "hands.jsonl", "master:worlds=2"
    rules = {"target": 14}
    evaluate(master, "advanced", 1, episode=episode, rules=rules, seed=3, record=file)
    found = review([*read_records(file)][-2:], master, master, seed=8)
    assert (found.unit, {each.cost for each in found.decisions}) == (unit, {0})
    assert ("chance of winning" in str(found)) == (unit == "win")


def test_a_review_keeps_single_hands_and_matches_apart(tmp_path):
    def hand(**keywords):
        game = play(Game(deal=ENDING, direction="hold", **keywords), PLAYS)
        while not game.hands:
            game.play(game.legal_cards()[0])
        return game.hands[0]

    single, in_match = hand(), hand(episode="match", scores=(60, 66, 96, 64))
    mixed = review([in_match, single], "South", "master:worlds=2")
    for part, place, record in zip(mixed.parts, (1, 0), (single, in_match), strict=True):
        alone = review([record], "South", "master:worlds=2")
        assert (part.unit, part.hands, part.costs) == (alone.unit, 1, alone.costs)
        assert {each.hand for each in part.decisions} == {place}
        assert str(alone) in str(mixed)
    assert {(row["hand"], row["unit"]) for row in mixed.rows()} == {(0, "win"), (1, "points")}
    (saved := tmp_path / "review.json").write_text(review_as_json(mixed))
    assert read_review(saved) == mixed


@pytest.mark.parametrize("seed", [8, 33])
def test_no_pass_is_worth_more_than_its_own(seed):
    game, judge = Game(seed=seed, direction="left"), Judge(QUICK)
    played, best = choice(make_policy("advanced"), game), choice(judge.policy, game)
    assert len({*played} - {*best}) > 1
    assert judge.verdict(game, played, best).cost > -1e-9


@pytest.mark.slow
def test_once_every_card_is_placed_the_stated_cost_is_the_true_one():
    network, judge = make_policy("expert-v1"), Judge("master:worlds=2")
    for seed in itertools.count():
        game = Game(seed=seed, direction="hold")
        for _ in range(44):
            game.play(game.legal_cards()[0])
        if set(Belief("uniform").chances([game.view()]).flat) == {0, 1}:
            true = {c: measure_judge.edge_after(game, [c], network) for c in game.legal_cards()}
            if len({*true.values()}) > 1:
                break
    values = judge.values(game.view())
    assert values == pytest.approx({card: true[card] - max(true.values()) for card in true})


@pytest.mark.parametrize("target", [30, 100, 1000])
def test_chances_of_winning_are_symmetric_and_fall_as_a_total_grows(target):
    rules = Rules(target=target)
    totals = np.random.default_rng(0).integers(max(target - 80, 0), target - 6, (200, 4), np.int32)
    chances = winning.win_chances(totals, 99, rules)
    assert chances.sum(1) == pytest.approx(1)
    for order in map(list, itertools.permutations(range(4))):
        assert winning.win_chances(totals[:, order], 99, rules) == pytest.approx(chances[:, order])
    worse = winning.win_chances(totals + np.int32([5, 0, 0, 0]), 99, rules)
    assert (worse[:, 0] < chances[:, 0] + 0.001).all()


def test_a_finished_match_is_exact_and_a_lead_counts_for_more_near_the_limit_on_hands():
    totals = np.int32([[10, 30, 30, 34], [50, 50, 60, 100]])
    long, short, over = (winning.win_chances(totals, left, Rules()) for left in (99, 1, 0))
    assert long[0, 0] < short[0, 0] < over[0, 0] == 1
    assert long[1].tolist() == [0.5, 0.5, 0, 0]


@pytest.mark.slow
def test_chances_of_winning_are_calibrated_on_fresh_matches():
    from tools import fit_winning

    loss, error = fit_winning.check("expert-v1", Rules(target=50), matches=600, seed=5)
    assert loss < 1.1
    assert error < 0.025


def test_it_does_not_lead_the_card_that_must_take_points():
    view = View.from_dict(play(Game(deal=ENDING, direction="hold"), PLAYS).view().to_dict())
    assert make_policy("master:worlds=32").choose(view) == Card("TS")
