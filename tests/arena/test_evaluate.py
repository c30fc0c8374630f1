import collections
import dataclasses

import numpy as np
import pytest
from scipy import stats

from hearts_env import (
    IllegalAction,
    Pool,
    Tables,
    compare,
    evaluate,
    make_policy,
    read_records,
    round_robin,
)
from hearts_env.arena.statistics import Tally, t_quantile
from tests.helpers import PRESETS


def lowest(view):
    return view.legal[0]


@pytest.mark.parametrize("seats", [1, 2])
@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("policy", ["beginner", "advanced-v0", lowest])
def test_a_deterministic_policy_has_no_edge_over_itself(policy, episode, seats):
    result = evaluate(policy, policy, deals=4, seats=seats, episode=episode)
    assert (result.edge, result.ci95) == (0, (0, 0))
    assert result.win_rate == (seats / 4 if episode == "match" else None)


def test_search_has_no_edge_over_itself():
    assert evaluate("search:worlds=4", "search:worlds=4", deals=3, seats=2).edge == 0


@pytest.mark.parametrize("episode", ["hand", "match"])
def test_results_depend_on_neither_batch_size_nor_threads(episode):
    expected = evaluate("mixed", "random", deals=300, episode=episode)
    small = make_policy("mixed")
    small.batch_size = 28
    assert evaluate(small, "random", deals=300, episode=episode) == expected
    assert evaluate("mixed", "random", deals=300, episode=episode, threads=2) == expected


def test_threads_do_not_change_search():
    one, three = (evaluate("search:worlds=8", "mixed", deals=5, threads=n) for n in (1, 3))
    assert one == three


def recorded(tmp_path, policy, against, name="hands", **keywords):
    result = evaluate(policy, against, record=tmp_path / name, **keywords)
    return result, list(read_records(tmp_path / name))


@pytest.mark.parametrize("seats", [1, 2])
@pytest.mark.parametrize("rules", PRESETS[::2])
def test_the_figures_agree_with_the_hands_played(tmp_path, seats, rules):
    result, records = recorded(
        tmp_path, "advanced-v0", "random", deals=150, seats=seats, rules=rules
    )
    own = np.array([[name == "advanced-v0" for name in record.players] for record in records])
    scores = np.array([record.scores for record in records])
    ours, theirs = (scores[mask].reshape(150, -1).mean(axis=1) for mask in (own, ~own))
    assert own.reshape(150, -1, 4).sum(axis=1).tolist() == [[1] * 4] * 150
    assert (result.points, result.opponent_points) == pytest.approx((ours.mean(), theirs.mean()))
    assert result.edge == pytest.approx((theirs - ours).mean())
    assert result.ci95 == pytest.approx(stats.ttest_rel(theirs, ours).confidence_interval(), 1e-4)
    moons = (scores == 26).sum(axis=1) == 3
    shot = moons & own[np.arange(len(own)), scores.argmin(axis=1)]
    assert shot.any()
    assert (result.moons_shot, result.moons_conceded) == (shot.mean(), (moons & ~shot).mean())
    assert result.hands == len(records)


def test_queens_and_wins_are_shared_out_in_full():
    one, other = (
        evaluate(*pair, deals=50, seats=2, episode="match")
        for pair in (("advanced-v0", "beginner"), ("beginner", "advanced-v0"))
    )
    assert one.edge == -other.edge
    assert one.queens_taken + other.queens_taken == pytest.approx(1)
    assert one.win_rate + other.win_rate == pytest.approx(1)
    assert one.queens_taken < 0.5 < one.win_rate


def test_deals_depend_only_on_the_seed_and_their_number(tmp_path):
    def deals(name, policy, **keywords):
        records = recorded(tmp_path, policy, "random", name, **keywords)[1]
        return list(dict.fromkeys((record.deal, record.direction) for record in records))

    first = deals("a", "random", deals=6)
    assert len(first) == 6
    assert deals("b", lowest, deals=3, seats=2) == first[:3]
    assert not set(deals("c", "random", deals=6, seed=1)) & set(first)


def test_training_never_meets_the_arenas_deals():
    met = set()
    evaluate(lambda view: met.add(view.hand) or view.legal[0], "random", deals=20)
    tables = Tables(200, seed=0)
    tables.reset()
    assert not {view.hand for view in tables.views()} & met


def test_a_key_does_not_follow_a_deal_across_seatings():
    keys = set()
    evaluate(lambda view: keys.add(view.key) or view.legal[0], lowest, deals=5)
    assert len(keys) == 5 * 4


def test_a_memory_never_holds_a_card_that_is_still_to_be_played():
    memories = collections.defaultdict(set)

    def remembers(view):
        assert memories[view.key] <= set(view.plays)
        memories[view.key] |= set(view.plays)
        return view.legal[0]

    compare("random", "beginner", remembers, deals=3)
    assert len(memories) == 2 * 3 * 4 * 3
    memories.clear()
    round_robin([remembers, "random", "beginner"], deals=3)
    assert len(memories) == 2 * 3 * 2 * 2


@pytest.mark.parametrize("against", ["mixed", "random", "pool:beginner=1,random=1"])
def test_replays_meet_the_same_built_in_opponents(against):
    assert dataclasses.astuple(compare(lowest, lowest, against, 40))[:2] == (0, (0, 0))
    paired = compare("random", lowest, against, 40)
    assert paired.first == evaluate("random", against, 40)
    assert paired.second == evaluate(lowest, against, 40)
    table = round_robin(["beginner", against, lowest], 40)
    assert table.results[2][1] == evaluate(lowest, against, 40, seats=2)


def test_a_users_policy_in_a_pool_is_drawn_alike_but_gets_fresh_keys():
    keys = set()
    pool = Pool({"random": 1, lambda view: keys.add(view.key) or view.legal[0]: 1})
    evaluate("beginner", pool, 10)
    once = len(keys)
    assert compare("beginner", "beginner", pool, 10).difference == 0
    assert len(keys) == 2 * once > 0


def test_a_result_says_how_it_was_measured():
    assert str(evaluate("random", "random", 2, 2, 5)).endswith("2 duplicate deals, seats=2, seed 5")
    assert str(evaluate("random", "random", 2, rules="omnibus")).endswith("rules omnibus")
    match = evaluate("random", "random", 2, rules={"target": 9}, episode="match")
    assert str(match).endswith("matches, seats=1, seed 0, rules {'target': 9}")


def test_a_line_up_sits_clockwise_from_the_policy(tmp_path):
    line_up = ["random-v0", "beginner-v0", "intermediate-v0"]
    result, records = recorded(tmp_path, "advanced-v0", line_up, deals=1)
    assert result.against == tuple(line_up)
    assert [record.players for record in records] == [
        tuple(np.roll(["advanced-v0", *line_up], seat)) for seat in range(4)
    ]


class Agent:
    def __init__(self, place):
        self.place = place

    def choose(self, view):
        return view.legal[self.place]


def test_distinct_policies_get_distinct_names(tmp_path):
    first, second = Agent(0), Agent(-1)
    result, records = recorded(tmp_path, first, second, deals=1)
    assert (result.policy, result.against) == ("Agent", ("Agent (2)",) * 3)
    assert [record.players.count("Agent") for record in records] == [1] * 4
    assert compare(first, second, "random", 1).second.policy == "Agent (2)"
    assert evaluate(first, first, 1).against == ("Agent",) * 3
    assert evaluate("random", make_policy("random-v0"), 1).against == ("random-v0",) * 3


@pytest.mark.parametrize("episode", ["hand", "match"])
@pytest.mark.parametrize("error", [RuntimeError, KeyboardInterrupt])
def test_finished_hands_are_recorded_when_a_policy_raises(tmp_path, episode, error):
    calls, limit = 0, None

    def tiring(view):
        nonlocal calls
        calls += 1
        if calls == limit:
            raise error
        return view.legal[0]

    settings = {"deals": 2, "episode": episode, "rules": {"target": 30}}
    whole = recorded(tmp_path, tiring, "random", **settings)[1]
    calls, limit = 0, calls
    with pytest.raises(error):
        evaluate(tiring, "random", record=tmp_path / "cut", **settings)
    kept = [*read_records(tmp_path / "cut")]
    assert len(whole) - 2 <= len(kept) < len(whole)
    assert kept == [record for record in whole if record in kept]


def test_a_paired_comparison():
    paired = compare("advanced-v0", "intermediate", "beginner", deals=500)
    assert paired.first == evaluate("advanced-v0", "beginner", deals=500)
    assert paired.difference == pytest.approx(paired.first.edge - paired.second.edge)
    assert paired.ci95[0] > 0
    assert dataclasses.astuple(compare("beginner", "beginner", "random", 50))[:2] == (0, (0, 0))


@pytest.mark.parametrize(("seats", "episode"), [(1, "hand"), (2, "hand"), (2, "match")])
def test_a_round_robin(seats, episode):
    names = "random-v0", "beginner-v0", "advanced-v0"
    settings = {"seats": seats, "episode": episode}
    done = []
    tournament = round_robin(names, deals=100, progress=done.append, **settings)
    assert (tournament.names, sum(done)) == (names, 6 * 100)
    assert tournament.results[2][1] == evaluate("advanced-v0", "beginner", deals=100, **settings)
    assert tournament.results[1][2] == evaluate("beginner", "advanced-v0", deals=100, **settings)
    assert [row[place] for place, row in enumerate(tournament.results)] == [None] * 3


@pytest.mark.parametrize(("episode", "deals"), [("hand", 30), ("hand", 200), ("match", 30)])
@pytest.mark.slow
def test_intervals_cover_95_percent(episode, deals):
    """Two random players are equal, but draw their cards differently in each seating."""
    settings = {"deals": deals, "seats": 2, "episode": episode, "rules": {"target": 40}}
    results = [evaluate("random", "random", seed=seed, **settings) for seed in range(600)]
    covered = sum(result.ci95[0] <= 0 <= result.ci95[1] for result in results)
    assert stats.binomtest(covered, 600, 0.95).pvalue > 0.005


@pytest.mark.slow
def test_intervals_cover_95_percent_of_a_lopsided_pairing():
    truth = compare("advanced-v0", "beginner", "random", deals=20_000, seats=2, seed=10**6)
    trials = [compare("advanced-v0", "beginner", "random", 60, 2, seed) for seed in range(400)]
    for covered in (
        sum(each.first.ci95[0] <= truth.first.edge <= each.first.ci95[1] for each in trials),
        sum(each.ci95[0] <= truth.difference <= each.ci95[1] for each in trials),
    ):
        assert stats.binomtest(covered, 400, 0.95).pvalue > 0.005


@pytest.mark.parametrize("against", ["random", "beginner"])
@pytest.mark.slow
def test_a_win_rates_interval_holds_even_where_wins_are_rare(against):
    settings = {"seats": 2, "episode": "match"}
    truth = evaluate("random", against, 10_000, seed=10**6, **settings).win_rate
    intervals = [
        evaluate("random", against, 30, seed=n, **settings).win_rate_ci95 for n in range(250)
    ]
    covered = sum(low <= truth <= high for low, high in intervals)
    assert stats.binomtest(covered, 250, 0.95, alternative="less").pvalue > 0.01
    assert max(high - low for low, high in intervals) < 0.35


@pytest.mark.parametrize("freedom", [1, 2, 4, 5, 10, 1000])
def test_students_quantile(freedom):
    assert t_quantile(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), abs=1e-3)


def test_a_tally_does_not_overflow():
    tally = Tally(2)
    tally.add(np.array([[2**40, 1], [-(2**40), 1]]))
    assert tally.estimate((0, 1))[1][1] == pytest.approx(12.706 * 2**40)


def test_an_illegal_choice_names_the_policy():
    def stubborn(view):
        return "AS"

    with pytest.raises(IllegalAction, match=r"stubborn chose badly\. .* Legal cards"):
        evaluate(stubborn, "random", deals=3)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"deals": 0}, "deals must be"),
        ({"seats": 3}, "seats must be"),
        ({"seed": None}, "seed must be"),
        ({"deal": 5}, "Did you mean 'deals'"),
        ({"against": ["random"] * 3, "seats": 2}, "one opponent or 2"),
    ],
    ids=str,
)
def test_bad_arguments(keywords, message):
    with pytest.raises((ValueError, TypeError), match=message):
        evaluate("random", **keywords)
