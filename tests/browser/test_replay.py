from pathlib import Path

import pytest
from playwright.sync_api import expect

from hearts_env import Game, evaluate, make_policy, read_records, write_records
from hearts_env.arena.review.judge import choice
from tests.browser.player import button, compared, plates_totals

FILE = Path(__file__).parents[1] / "records" / "version1.jsonl"


@pytest.fixture(scope="module")
def url(hearts):
    return hearts("replay", FILE)


def test_stepping_through_a_replay(url, visit):
    page = visit(url)
    prompt, faces = page.locator("#prompt"), page.locator(".card[data-card]:not(.leaving)")
    expect(prompt).to_have_text("South passes 10♣ Q♣ J♥")
    expect(faces).to_have_count(52)
    page.click("#forward")
    expect(prompt).to_have_text("East plays 2♣")
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    expect(page.locator(".trick")).to_have_count(2)
    expect(prompt).to_have_text("West plays Q♣")

    page.select_option("#eyes", label="As North sees it")
    expect(prompt).to_have_text("West to play")
    expect(faces).to_have_count(13 + 3 + 2)  # its hand, its pass and the trick
    page.keyboard.press("End")
    expect(prompt).to_have_text("North 13, East 0, South 13 and West 0")

    page.click("#open-hands")
    page.get_by_role("button", name="Hand 2", exact=True).click()
    expect(page.locator("#open-hands")).to_have_text("Hand 2 of 7")
    page.click("#last")
    expect(prompt).to_contain_text("South shot the moon")
    assert plates_totals(page) == ["39", "26", "13♛", "26"]  # the moon has ended a match
    page.reload()
    expect(prompt).to_contain_text("South shot the moon")


def test_marking_where_a_policy_differs(url, visit):
    page = visit(f"{url}#7")  # played at random
    page.wait_for_selector(".card")
    page.select_option("#adviser", "beginner-v0")
    page.click("#next-difference")
    expect(page.locator("#prompt em")).to_contain_text("Beginner would play")
    expect(page.locator(".advised")).to_have_count(1)
    page.keyboard.press("PageUp")  # played by `beginner` itself
    expect(page.locator("#open-hands")).to_have_text("Hand 6 of 7")
    expect(compared(page).locator("#differences button")).to_have_count(0)


def test_the_passes_that_a_policy_would_make_are_spelt_out(url, visit):
    page = compared(visit(f"{url}#1.0?policy=beginner"))
    record, beginner = next(read_records(FILE)), make_policy("beginner")
    rows = page.locator("#passes > :not(b)").all_inner_texts()
    expect(page.locator("#passes b")).to_have_text("Beginner would pass")
    assert "the same" not in rows[7]
    for seat in range(4):
        cards = choice(beginner, record.game(3 * seat))
        spelt = {f"{card}"[0].replace("T", "10") + "♣♦♥♠"[card.suit] for card in cards}
        same = (*cards,) == record.passes[seat]
        assert {*rows[3 * seat + 1].split()} == ({"the", "same"} if same else spelt)
    expect(page.locator("#prompt em")).to_have_text(f"Beginner would pass {rows[7]}")


def test_a_pasted_address_is_followed_and_a_wrong_one_is_explained(url, visit):
    page = visit(url)
    page.wait_for_selector(".card")
    page.goto(f"{url}#3.9?seat=W&policy=intermediate")
    expect(page.locator("#open-hands")).to_have_text("Hand 3 of 7")
    expect(page.locator("#timeline")).to_have_value("9")
    expect(page.locator("#eyes")).to_have_value("3")
    expect(page.locator("#adviser")).to_have_value("intermediate-v0")
    page.keyboard.press("ArrowRight")
    expect(page).to_have_url(f"{url}#3.10?seat=W&policy=intermediate-v0")
    page.goto(f"{url}#8.0")
    expect(page.locator("#toast")).to_contain_text("There is no hand 8")
    expect(page).to_have_url(f"{url}#3.10")
    page.goto(f"{url}#2.99?policy=os:getcwd")
    expect(page.locator("#toast")).to_contain_text("without the policy")
    expect(page.locator("#prompt")).to_contain_text("South shot the moon")


def test_a_matchs_last_hand_shows_the_totals_and_the_winner(hearts, visit, tmp_path):
    game, names = Game({"target": 30}, "match", seed=1), [f"<i>{n}</i>" for n in range(4)]
    while not game.over:
        game.play(game.legal_cards()[0])
    write_records(tmp_path / "match.jsonl", game.hands, names)
    page = visit(f"{hearts('replay', tmp_path / 'match.jsonl')}#{len(game.hands)}.99")
    winner = names[game.scores.index(min(game.scores))]
    expect(page.locator("#standings b")).to_contain_text(f"({winner}) wins the match")
    expect(page.locator("#standings > span")).to_contain_text([*map(str, game.scores)])
    assert plates_totals(page) == [f"{n}{'♛' * (n == min(game.scores))}" for n in game.scores]
    page.keyboard.press("PageUp")
    expect(page.locator("#title")).not_to_contain_text("last hand")
    page.keyboard.press("End")
    expect(page.locator("#standings")).to_be_hidden()
    assert plates_totals(page) == [*map(str, game.hands[-1].totals_before)]


def test_capital_letters_work_as_keys(url, visit):
    page = compared(visit(f"{url}#7.0?policy=beginner"))
    page.keyboard.press("Shift+D")
    expect(page.locator("#timeline")).not_to_have_value("0")
    page.keyboard.press("Shift+L")
    expect(page.locator("#hands")).to_be_visible()


def test_go_to_hand_waits_for_its_number_and_the_page_keys_follow_the_list(hearts, visit, tmp_path):
    file = tmp_path / "hands.jsonl"
    evaluate("beginner", "intermediate", deals=15, record=file)
    page = visit(hearts("replay", file))
    number = page.locator("#open-hands")
    number.click()
    page.get_by_label("Go to hand").fill("56")
    page.keyboard.press("ArrowUp")
    page.keyboard.press("ArrowUp")
    button(page, "Go").click()
    expect(number).to_have_text("Hand 58 of 60")

    points = [r.scores[r.players.index("beginner-v0")] for r in read_records(file)]
    order = [f"Hand {n + 1} of 60" for n in sorted(range(60), key=lambda n: -points[n])]
    number.click()
    expect(page.locator("#hands .tally")).to_have_text("51 to 60 of 60")
    page.select_option("[name=player]", label="beginner-v0")
    page.select_option("[name=sort]", label="Most points")
    expect(page.locator("#hands .theirs b")).to_have_text([*map(str, sorted(points)[:-51:-1])])
    page.locator("#hands tbody tr").first.click()
    expect(number).to_have_text(order[0])
    page.keyboard.press("PageUp")
    expect(page.locator("#toast")).to_have_text("The list has no previous hand.")
    for _ in range(3):
        page.keyboard.press("PageDown")
    expect(number).to_have_text(order[3])
    page.click("#previous-hand")
    expect(number).to_have_text(order[2])
