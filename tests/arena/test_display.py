"""How results show themselves: as HTML, as text, and as rows for pandas."""

import dataclasses

import pandas
import pytest

from hearts_env import (
    Game,
    Record,
    compare,
    evaluate,
    exploitability,
    make_policy,
    report,
    review,
    round_robin,
)

NAME = "<img src=x>[b]$a$\x1b[31m\n&"
IN_HTML = r"&lt;img src=x&gt;[b]$a$\x1b[31m\n&amp;"


@pytest.fixture(scope="module")
def shown():
    named = make_policy("beginner")
    named.name = NAME
    league = round_robin([named, "random", "intermediate"], deals=20)
    return {
        "result": evaluate(named, "random", deals=3, episode="match", rules={"target": 30}),
        "comparison": compare(named, "random", "random", deals=20),
        "round robin": league,
        "ratings": league.ratings(zero="random"),
        "report": report(named, deals=2),
        "exploitability": exploitability(named, "two-tricks"),
    }


@pytest.mark.parametrize(
    ("kind", "rows"),
    {
        "result": 1,
        "comparison": 2,
        "round robin": 6,
        "ratings": 3,
        "report": 6,
        "exploitability": 4,
    }.items(),
)
def test_a_result_is_a_table_in_which_names_stay_text(shown, kind, rows):
    result = shown[kind]
    html = result._repr_html_()
    assert "<table>" in html
    assert IN_HTML in html
    assert "<img" not in html
    assert "\x1b" not in html + str(result) + repr(result)
    assert len(repr(result)) < 120
    frame = pandas.DataFrame(result.rows())
    assert len(frame) == rows
    assert NAME in frame.iloc[:, 0].tolist()
    assert len({tuple(row) for row in result.rows()}) == 1


def test_the_rows_hold_the_figures(shown):
    result, paired = shown["result"], shown["comparison"]
    (row,) = result.rows()
    assert (row["edge"], row["ci95_low"], row["ci95_high"]) == (result.edge, *result.ci95)
    assert (row["win_rate_ci95_high"], row["rules"]) == (result.win_rate_ci95[1], "{'target': 30}")
    first, second = paired.rows()
    assert first["difference"] == -second["difference"] == paired.difference
    assert first["difference_ci95_low"] == -second["difference_ci95_high"] == paired.ci95[0]
    assert shown["ratings"].rows()[2]["rating"] == shown["ratings"]["intermediate"].rating
    assert sum(row["gain"] for row in shown["exploitability"].rows()) == pytest.approx(
        shown["exploitability"].nash_conv
    )
    for row, standing in zip(shown["report"].rows(), shown["report"].edges.values(), strict=True):
        assert (row["opponent"], row["edge"]) == (standing.opponent, standing.edge)
        assert row["passing"] == (standing.passing and standing.passing.edge)


def test_printed_ratings_are_aligned_with_the_best_first():
    ratings = round_robin({"floor": "random", "中文": "beginner"}, deals=50).ratings(zero="floor")
    heading, best, worst = str(ratings).splitlines()
    assert heading == "Rating (95% interval)".rjust(len(worst))
    assert best.startswith(f"中文   {ratings['中文'].rating:+.2f} (")
    assert worst == "floor  +0.00 (+0.00 to +0.00)"


def test_a_review_shows_its_costs_and_its_worst_decisions():
    game = Game(seed=0, direction="left")
    while not game.over:
        game.play(game.legal_cards()[-1])
    record = Record(**vars(game.hands[0]), players=(NAME, "b", "c", "d"))
    found = review([record], NAME, judge="search:worlds=4")
    html = found._repr_html_()
    assert html.count("<table>") == 2
    assert IN_HTML in html
    assert "\x1b" not in html + str(found) + repr(found)
    assert repr(found).endswith(f"{found.cost_per_hand:.2f} points a hand>")
    assert "Win % a hand" in dataclasses.replace(found, unit="win")._repr_html_()
    frame = pandas.DataFrame(found.rows())
    assert frame["cost"].sum() == pytest.approx(found.cost_per_hand)
    assert frame["played"].tolist() == [str(each.played) for each in found.decisions]
    assert frame[frame["kind"] == "pass"]["passed"].item() == " ".join(map(str, record.passes[0]))
