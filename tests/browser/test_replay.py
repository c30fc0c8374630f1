from pathlib import Path

import pytest
from playwright.sync_api import expect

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
    page.reload()
    expect(prompt).to_contain_text("South shot the moon")


def test_marking_where_a_policy_differs(url, visit):
    page = visit(f"{url}#7")  # played at random
    page.wait_for_selector(".card")
    page.select_option("#adviser", "beginner")
    page.click("#next-difference")
    expect(page.locator("#prompt em")).to_contain_text("Beginner prefers")
    expect(page.locator(".advised")).to_have_count(1)
    page.keyboard.press("PageUp")  # played by `beginner` itself
    expect(page.locator("#open-hands")).to_have_text("Hand 6 of 7")
    expect(page.locator("#differences button")).to_have_count(0)
