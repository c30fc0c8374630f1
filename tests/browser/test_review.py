"""From a review to the decision, at the command line and at the table."""

import re

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from hearts_env import Rules, evaluate, read_records, review, write_records
from hearts_env.arena.review.files import read_review
from hearts_env.cli import main
from hearts_env.records.record import recording
from tests.blunders import hands_with_blunders
from tests.browser.player import NORTH, button, card, cards, compared, deal, plate, play_hand
from tests.browser.test_screens import CUT_SHORT, at_each_size

JUDGE = "search-v0:worlds=64"


def test_from_a_review_to_the_worst_decision_and_into_a_second_tab(hearts, visit, tmp_path):
    file, saved = tmp_path / "hands.jsonl", tmp_path / "review.json"
    evaluate("beginner", "advanced-v0", deals=30, record=file)
    write_records(file, hands_with_blunders(2)[0])
    words = ["review", str(file), "--player", "mine", "--judge", JUDGE, "--out", str(saved)]
    printed = CliRunner().invoke(main, words).stdout
    worst, second = read_review(saved).decisions[:2]
    url = hearts("replay", file, "--review", saved)

    page = compared(visit(url))
    assert page.url.startswith(url + re.search(r"#\d+\.\d+\?seat=N", printed)[0])
    expect(page.locator("#open-hands")).to_have_text(f"Hand {worst.hand + 1} of 124")
    said = page.inner_text("#prompt")
    assert said.startswith(f"North plays Q♠. {JUDGE} would play")
    assert float(re.search(r"([\d.]+) points better", said)[1]) == pytest.approx(
        worst.cost, abs=0.06
    )
    assert cards(page, ".advised") == [str(worst.best)]
    assert cards(page, ".hand:has(small)") == cards(page, ".hand:not(.barred)")
    assert float(card(page, "QS").locator("small").inner_text()) == pytest.approx(
        worst.cost, abs=0.5
    )
    sizes = page.locator("#differences > *").evaluate_all(
        "marks => marks.map(mark => +mark.style.getPropertyValue('--size'))"
    )
    assert sizes.index(max(sizes)) == worst.step

    page.keyboard.press("Home")  # a step that was first judged in brief
    expect(page.locator(".hand small")).to_have_count(len(cards(page, ".hand:not(.barred)")))

    page.click("#open-hands")
    rows = page.locator("#hands tbody tr")
    expect(rows).to_have_count(4)
    rows.nth(1).click()
    expect(page.locator("#open-hands")).to_have_text(f"Hand {second.hand + 1} of 124")
    expect(page.locator("#prompt")).to_contain_text(re.compile("North plays Q♠.*points better"))

    tab = page.context.new_page()
    tab.goto(page.url)
    expect(tab.locator("#prompt")).to_have_text(page.inner_text("#prompt"))
    expect(tab.locator("#eyes")).to_have_value(str(NORTH))
    assert cards(tab) == cards(page)

    page.keyboard.press("l")
    page.select_option("[name=player]", label="beginner-v0")
    expect(page.locator("#hands td:last-child b")).to_have_text(["–"] * 50)  # not reviewed
    page.select_option("[name=sort]", label="Most points")
    expect(page.locator("#hands .tally")).to_have_text("1 to 50 of 120")
    button(page, "Next").click()
    expect(page.locator("#hands .tally")).to_have_text("51 to 100 of 120")
    page.fill("[name=points]", "13")
    points = [r.scores[r.players.index("beginner-v0")] for r in [*read_records(file)][:120]]
    highest = sorted((each for each in points if each >= 13), reverse=True)
    expect(page.locator("#hands .theirs b")).to_have_text([*map(str, highest[:50])])


def test_the_list_shows_and_opens_only_the_chosen_players_mistakes(hearts, visit, tmp_path):
    file, saved = tmp_path / "hands.jsonl", tmp_path / "review.json"
    evaluate("random", "advanced-v0", deals=1, record=file)
    CliRunner().invoke(main, ["review", str(file), "--judge", JUDGE, "--out", str(saved)])
    seats = [record.players.index("random-v0") for record in read_records(file)]
    own = [each for each in read_review(saved).decisions if each.seat == seats[each.hand]]
    hands = [[each for each in own if each.hand == hand] for hand in range(4)]

    page = visit(hearts("replay", file, "--review", saved))
    page.click("#open-hands")
    page.select_option("[name=player]", label="random-v0")
    page.select_option("[name=sort]", label="As played")
    cells = page.locator("#hands td:last-child")
    expect(cells.locator("small")).to_have_text([f"worst {h[0].cost:.1f}" for h in hands])
    shown = [float(text.replace("−", "-")) for text in cells.locator("b").all_inner_texts()]
    assert shown == pytest.approx([sum(each.cost for each in h) for h in hands], abs=0.051)
    cells.nth(2).click()
    expect(page).to_have_url(re.compile(rf"#3\.{hands[2][0].step}\?seat={'NESW'[seats[2]]}"))


def test_an_open_replay_gains_the_hands_that_the_table_finishes(table, visit):
    page = visit(table(rules=Rules(pass_cycle=["hold"]), judge="beginner"))
    button(page, "Deal").click()
    play_hand(page)
    button(page, "Review").click()
    link = page.get_by_role("link", name="Replay with all hands").evaluate("link => link.href")
    tabs = [visit(link) for _ in range(3)]
    for tab in tabs:
        expect(tab.locator("#open-hands")).to_have_text("Hand 1 of 1")
    button(page, "Back").click()
    button(page, "Next hand").click()
    play_hand(page)

    tabs[0].goto(link.replace("#1.", "#2."))
    tabs[1].keyboard.press("PageDown")
    tabs[2].click("#open-hands")
    button(tabs[2], "Hand 2").click()
    for tab in tabs:
        expect(tab.locator("#open-hands")).to_have_text("Hand 2 of 2")


def test_review_after_a_hand_opens_the_replay_at_that_move(table, visit, tmp_path):
    with recording(tmp_path / "hands.jsonl") as record_hand:
        page = visit(table(judge=JUDGE, record_hand=record_hand))
        page.select_option("[name=policy1]", "secret")
        play_hand(deal(page))
    button(page, "Review").click()
    decisions = review(read_records(tmp_path / "hands.jsonl"), "You", JUDGE, seed=1).decisions
    worst = [each for each in decisions[:3] if each.cost >= 0.3]
    gains = page.locator(".mistakes strong")
    expect(gains).to_have_count(len(worst))
    shown = [
        float(re.search(r"gains ([\d.]+) points", text)[1]) for text in gains.all_inner_texts()
    ]
    assert shown == pytest.approx([each.cost for each in worst], abs=0.06)
    for size in at_each_size(page):
        assert page.evaluate(CUT_SHORT, "#review .content") == [], size

    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Replay", exact=True).first.click()
    tab = compared(opened.value)
    expect(tab.locator("#timeline")).to_have_value(str(worst[0].step))
    expect(tab.locator("#prompt")).to_contain_text(f"{shown[0]:.1f} points better")
    expect(tab.locator("#open-hands")).to_have_text("Hand 1 of 1")
    tab.goto(tab.url.partition("#")[0] + "#1.0?seat=N&policy=beginner")
    expect(tab.locator("#prompt")).to_contain_text("A secret level is judged after its match")
    expect(plate(tab, NORTH)).to_contain_text("North · secret")

    button(page, "Back").click()  # the table's own tab has kept the seat
    button(page, "Next hand").click()
    expect(page.locator(".playable")).to_have_count(13)
    button(page, "Scores").click()
    button(page, "Review hand 1").click()
    expect(gains).to_have_count(len(worst))
