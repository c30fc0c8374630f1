import dataclasses
import itertools
import json
import pickle
import tracemalloc

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import stats

from hearts_env import compare, evaluate, read_records, round_robin
from hearts_env.arena.ratings import Pairing, RatingFit
from hearts_env.cli import main

LEAGUE = ["random", "beginner", "intermediate", "advanced-v0"]


def test_per_deal_holds_each_deals_edge(tmp_path):
    result = evaluate("advanced-v0", "random", deals=50, record=tmp_path / "hands")
    margins = [
        (sum(record.scores) - 4 * record.scores[record.players.index("advanced-v0")]) / 3
        for record in read_records(tmp_path / "hands")
    ]
    assert result.per_deal == pytest.approx(np.reshape(margins, (50, 4)).mean(axis=1))
    assert result.per_deal.mean() == pytest.approx(result.edge)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).per_deal, result.per_deal)
    assert "per_deal" not in json.dumps(dataclasses.asdict(result))


def test_matches_weigh_as_much_as_they_have_hands():
    result = evaluate("advanced-v0", "beginner", deals=300, episode="match")
    assert (result.per_deal.shape, result.hands_per_deal.sum()) == ((300,), result.hands)
    assert np.average(result.per_deal, weights=result.hands_per_deal) == pytest.approx(result.edge)


def test_per_deal_pairs_up_as_compare_does():
    paired = compare("advanced-v0", "intermediate", "beginner", deals=200)
    theirs = stats.ttest_rel(paired.first.per_deal, paired.second.per_deal).confidence_interval()
    assert paired.ci95 == pytest.approx(theirs, 1e-4)


def test_a_dict_names_the_policies():
    table = round_robin({"ours": "advanced-v0", "base": lambda view: view.legal[0]}, deals=20)
    assert table.names == tuple(table.ratings()) == ("ours", "base")
    assert (table.results[0][1].policy, table.results[0][1].against) == ("ours", ("base", "base"))


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_between_two_policies_a_rating_is_the_edge(episode):
    table = round_robin(["advanced-v0", "beginner"], deals=40, episode=episode)
    result, rated = table.results[0][1], table.ratings(zero="beginner")
    assert (rated["advanced-v0"].rating, *rated["advanced-v0"].ci95) == pytest.approx(
        (result.edge, *result.ci95)
    )
    assert dataclasses.astuple(rated["beginner"]) == (0, (0, 0))
    assert table.ratings()["beginner"].rating == pytest.approx(-result.edge / 2)
    assert table.misfit().rms == pytest.approx(0)


@pytest.mark.parametrize("seats", [1, 2])
def test_ratings_order_the_ladder(seats):
    ratings = [each.rating for each in round_robin(LEAGUE, 400, seats).ratings().values()]
    assert ratings == sorted(ratings)
    assert sum(ratings) == pytest.approx(0)


def test_policies_with_one_name_get_a_rating_each():
    table = round_robin([lambda view: view.legal[0], lambda view: view.legal[-1]], deals=1)
    assert list(table.ratings()) == ["<lambda>", "<lambda> (2)"]
    assert table.ratings()["<lambda>"].ci95 == (-np.inf, np.inf)


def test_a_slow_policy_plays_only_its_own_pairings():
    table = round_robin(LEAGUE, deals=400, only={"advanced": {"intermediate": 30}})
    assert table.results[3] == (None, None, evaluate("advanced-v0", "intermediate", 30, 2), None)
    ratings, without = table.ratings("random"), round_robin(LEAGUE[:3], 400).ratings("random")
    assert ratings["intermediate"].ci95 == pytest.approx(without["intermediate"].ci95)
    assert ratings["advanced"].rating - ratings["intermediate"].rating == pytest.approx(
        table.results[3][2].edge
    )
    assert np.ptp(ratings["advanced"].ci95) > 2 * np.ptp(ratings["intermediate"].ci95)


@pytest.mark.parametrize("slow", [False, True])
@pytest.mark.slow
def test_the_intervals_of_ratings_cover_95_percent(slow):
    def rate(deals, seed):
        only = {"advanced": {"beginner": deals // 2}} if slow else None
        return round_robin(LEAGUE[1:], deals, seed=seed, only=only).ratings()

    truth, trials = rate(20_000, 10**6), [rate(60, seed) for seed in range(400)]
    for name, true in truth.items():
        covered = sum(each[name].ci95[0] <= true.rating <= each[name].ci95[1] for each in trials)
        assert stats.binomtest(covered, 400, 0.95).pvalue > 0.005


def league(edges, luck):
    cells = {}
    for (row, column), edge, its_luck in zip(edges, edges.values(), luck, strict=True):
        edge, its_luck = edge + its_luck.mean(), its_luck - its_luck.mean()
        cells[row, column] = Pairing(edge, edge > 0.5, its_luck)
        cells[column, row] = Pairing(-edge, edge < -0.5, -its_luck)
    return RatingFit(["rock", "scissors", "paper"], cells)


def test_luck_that_the_pairings_share_is_not_averaged_away():
    luck = np.random.default_rng(0).normal(size=500)
    scale = league({(0, 1): 1, (0, 2): 2, (1, 2): 1}, [luck, luck, 0 * luck])
    margin = np.ptp(scale.ratings("paper")["rock"].ci95) / 2
    assert margin == pytest.approx(stats.t.ppf(0.975, 499) * stats.sem(luck), 1e-3)


def test_a_circle_fits_no_scale():
    luck = np.random.default_rng(0).normal(size=(3, 10_000))
    scale = league({(0, 1): 2, (1, 2): 2, (2, 0): 2}, luck)
    assert [each.rating for each in scale.ratings(None).values()] == pytest.approx(
        [0] * 3, abs=0.03
    )
    misfit = scale.misfit()
    assert (misfit.rms, misfit.gap) == pytest.approx((2, 2), abs=0.03)
    assert misfit.worst in {("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")}
    assert misfit.circles == (("rock", "scissors", "paper"),)


def test_a_true_scale_misses_by_what_chance_gives():
    draws = np.random.default_rng(0).normal(size=(500, 3, 200))
    misfits = [league({(0, 1): 1, (1, 2): 1, (0, 2): 2}, luck).misfit() for luck in draws]
    found, expected = np.mean([(each.rms**2, each.by_chance**2) for each in misfits], axis=0)
    assert found == pytest.approx(expected, rel=0.2)
    assert not any(each.circles for each in misfits)


def random_league(size):
    rng = np.random.default_rng(0)
    cells = itertools.permutations(range(size), 2)
    pairings = {cell: Pairing(rng.normal(), False, rng.normal(size=5)) for cell in cells}
    return RatingFit([*map(str, range(size))], pairings), pairings


def test_the_misfit_is_what_least_squares_leaves():
    scale, pairings = random_league(5)
    design = np.array([np.eye(5)[row] - np.eye(5)[column] for row, column in pairings])
    unexplained = np.eye(len(design)) - design @ np.linalg.pinv(design)
    gaps = unexplained @ [each.edge for each in pairings.values()]
    luck = unexplained @ [each.deviations for each in pairings.values()] / np.sqrt(5 * 4)
    misfit = scale.misfit()
    assert (misfit.rms, misfit.gap, misfit.by_chance) == pytest.approx(
        (np.sqrt(np.mean(gaps**2)), abs(gaps).max(), np.sqrt(np.sum(luck**2) / len(luck)))
    )


def test_the_misfit_of_many_policies_takes_little_memory():
    scale, _ = random_league(60)  # a matrix of pairings by pairings would take 100 MB
    tracemalloc.start()
    try:
        scale.misfit()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 2e6


def test_a_bare_name_finds_the_newest_version_in_a_league():
    table = round_robin(["advanced-v0", "advanced", "random"], 5, only={"random": {"advanced": 3}})
    assert table.names == tuple(table.ratings()) == ("advanced-v0", "advanced-v1", "random-v0")
    assert [result and result.deals for result in table.results[2]] == [None, 3, None]
    ratings = table.ratings(zero="advanced")
    assert ratings["advanced"].rating == ratings["advanced-v1"].rating == 0
    line = "round-robin advanced-v0 advanced-v1 random --deals 5 --zero advanced --json"
    printed = json.loads(CliRunner().invoke(main, line).stdout)
    assert printed["ratings"]["advanced-v1"]["rating"] == 0


def test_the_command_prints_the_ratings():
    line = f"round-robin {' '.join(LEAGUE)} --deals 30 --zero beginner --only advanced random 10"
    table = round_robin(LEAGUE, 30, only={"advanced": {"random": 10}})
    top = table.ratings("beginner")["advanced"]
    printed = json.loads(CliRunner().invoke(main, f"{line} --json").stdout)
    assert printed["ratings"]["advanced-v0"] == {"rating": top.rating, "ci95": list(top.ci95)}
    assert printed["misfit"]["rms"] == table.misfit().rms
    shown = CliRunner().invoke(main, line).stdout
    assert f"{top.rating:+.2f} ({top.ci95[0]:+.2f} to" in shown
    assert f"miss the edges by {table.misfit().rms:.2f}" in shown
    with_versions = line.replace("advanced r", "advanced-v0 r").replace("beginner", "beginner-v0")
    assert CliRunner().invoke(main, with_versions).stdout == shown


@pytest.mark.parametrize(
    ("only", "message"),
    [
        ({"advansed": {"random": 5}}, "Did you mean 'advanced-v0'"),
        ({"advanced": {"rando": 5}}, "Did you mean 'random-v0'"),
        ({"advanced": {"random": 0}}, "deals must be"),
        ({"advanced": {"advanced": 5}}, "cannot meet itself"),
        ({"advanced": {"random": 5}, "random": {"advanced": 5}}, "plays in full"),
        ({"advanced": 5}, "only must be like"),
    ],
    ids=str,
)
def test_bad_pairings(only, message):
    with pytest.raises((ValueError, TypeError), match=message):
        round_robin(LEAGUE, only=only)
