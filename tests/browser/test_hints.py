"""A hint's mark, tags and sentence tell one story, and the review and the replay tell the same."""

import random
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from hearts_env import read_records, review
from hearts_env.arena.review.files import review_as_json
from hearts_env.records.record import recording
from tests.browser.player import CORNER, button, card, cards, compared, deal, play_hand
from tests.browser.test_screens import covered

MASTER, SEARCH = "master-v1:worlds=8", "search-v0:worlds=8"
IN_POINTS = "Tags: points lost in this hand"
IN_WINS = "Tags: % lost from the chance of winning the match"


class Fickle:
    """A user's judge that seldom says the same thing twice, and does not play its best value."""

    def __init__(self):
        self.chance = random.Random(0)

    def choose(self, view):
        return self.chance.choice(view.legal)

    def values(self, views):
        return np.array([[self.chance.uniform(-9, 0) for _ in range(52)] for _ in views])


def choose_adviser(page, name):
    button(page, "Settings").click()
    page.select_option("[name=adviser]", name)
    page.keyboard.press("Escape")


def tags(page):
    return {
        name: float(card(page, name).locator("small").inner_text())
        for name in cards(page, ".hand:not(.barred):has(small)")
    }


def spelt(names):
    return " ".join(name[0].replace("T", "10") + "♣♦♠♥"["CDSH".index(name[1])] for name in names)


def follow_a_hint(page, legend):
    """Returns the tags."""
    button(page, "Hint").click()
    expect(page.locator("#prompt small")).to_have_text(legend)
    marked, costs = cards(page, ".advised"), tags(page)
    passing = len(marked) == 3
    said = f"would {'pass' if passing else 'play'} {spelt(marked)} {legend}"
    assert page.text_content("#prompt").endswith(said)
    assert [*costs] == cards(page, ".playable")
    assert {costs[name] for name in marked} == {0} == {min(costs.values())}
    for name in marked:
        card(page, name).click(position=CORNER)
    if passing:
        page.click("#pass")
    expect(card(page, marked[0])).to_have_count(0)
    return costs


@pytest.mark.parametrize(
    ("adviser", "legend"),
    [(MASTER, IN_WINS), (SEARCH, IN_POINTS), (f"{__name__}:Fickle", IN_POINTS)],
    ids=["master", "search", "own"],
)
def test_following_a_judges_hints_is_never_a_mistake(adviser, legend, table, visit, tmp_path):
    with recording(tmp_path / "hands.jsonl") as record_hand:
        page = visit(table(adviser, judge=MASTER, policy_seed=None, record_hand=record_hand))
        for place in range(3):
            page.select_option(f"[name=policy{place}]", "beginner-v0")
        choose_adviser(deal(page), adviser)
        hinted = [follow_a_hint(page, legend) for _ in range(14)]
        button(page, "Review").click()
    expect(page.locator(".faultless")).to_be_visible()
    assert any(cost > 0 for costs in hinted for cost in costs.values())

    link = page.get_by_role("link", name="Replay with all hands").evaluate("link => link.href")
    tab = compared(visit(link.replace("?", "?seat=S&")))
    expect(tab.locator("#prompt")).to_contain_text(f"{adviser} agrees {legend}")
    expect(tab.locator("#differences button")).to_have_count(0)
    if adviser in (MASTER, SEARCH):
        assert tags(tab) == hinted[0]
        assert review(read_records(tmp_path / "hands.jsonl"), "You", adviser).cost_per_hand == 0


def test_in_a_match_the_review_and_the_replay_speak_of_winning_it(table, hearts, visit, tmp_path):
    with recording(file := tmp_path / "hands.jsonl") as record_hand:
        page = deal(visit(table(judge=MASTER, record_hand=record_hand)))
        play_hand(page)
    found = review(read_records(file), "You", MASTER, seed=1)
    worst = found.decisions[0]
    button(page, "Review").click()
    gain = page.locator(".mistakes strong").first
    expect(gain).to_contain_text("% to your chance of winning the match.")
    shown = re.search(r"adds ([\d.]+)%", gain.inner_text())[1]
    assert float(shown) == pytest.approx(worst.cost, abs=0.051)

    (tmp_path / "review.json").write_text(review_as_json(found))
    tab = compared(visit(hearts("replay", file, "--review", tmp_path / "review.json")))
    expect(tab.locator("#prompt em")).to_contain_text(f"+{shown}% to win the match")
    tab.keyboard.press("Home")
    expect(tab.locator(".hand small")).to_have_count(13)
    (passing,) = (each for each in found.decisions if each.kind == "pass")
    costs = tags(tab)
    assert [costs[str(each)] for each in passing.best_pass] == [0, 0, 0]
    (cost,) = {costs[str(each)] for each in {*passing.passed} - {*passing.best_pass}}
    assert cost == pytest.approx(passing.cost, abs=0.051)
    expect(tab.locator("#prompt em")).to_contain_text(f"+{cost:.1f}% to win the match")
    tab.keyboard.press("l")
    expect(tab.locator("#hands")).to_contain_text("percentage points of the chance of winning")


def test_help_and_the_legend_say_what_this_advisers_tags_are(table, visit):
    page = deal(visit(table(judge=MASTER), phone=True))
    for adviser, said, legend in [
        (MASTER, "in percentage points of the chance of winning the match", [IN_WINS]),
        ("search-v0", "would cost, in points", [IN_POINTS]),
        ("expert-v1", "its chance of choosing", ["Tags: its chance of choosing each"]),
        ("beginner-v0", "Beginner would choose. After a hand", []),
    ]:
        choose_adviser(page, adviser)
        button(page, "Help").click()
        expect(page.locator("#help")).to_contain_text(said)
        page.keyboard.press("Escape")
        button(page, "Hint").click()
        expect(page.locator("#prompt")).to_contain_text("would pass")
        expect(page.locator("#prompt small")).to_have_text(legend)
        assert covered(page) == {}
        if adviser == "expert-v1":  # each tag is the chance of being among the three
            chances = page.locator(".hand small").all_inner_texts()
            assert sum(int(text.rstrip("%")) for text in chances) == pytest.approx(300, abs=6)


def test_a_small_cost_on_a_narrow_card_is_not_shown_as_none(table, visit):
    shown = visit(table()).evaluate("""async () => {
        const { adviceTag } = await import("./static/js/board.js");
        const values = { "2C": 0, "3C": -0.04, "4C": -0.4, "5C": -1.6, "6C": -12.2 };
        return Object.keys(values).map((card) => adviceTag({ values }, card, { narrow: true }));
    }""")
    assert shown == ["0", "0", ".4", "2", "12"]
