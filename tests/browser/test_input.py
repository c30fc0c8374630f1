"""No gesture plays a card that was not meant, and none is lost without a sign."""

import time

import pytest
from playwright.sync_api import expect

from hearts_env import Rules
from tests.browser.player import (
    CORNER,
    button,
    card,
    cards,
    deal,
    pass_three,
    play_one,
    stop_the_clock,
)

NO_PASS = Rules(pass_cycle=["hold"])


def corner(page, name):
    box = card(page, name).bounding_box()
    return box["x"] + CORNER["x"], box["y"] + box["height"] / 2


def click(page, spot, count):
    page.mouse.move(*spot)
    page.mouse.down(click_count=count)
    page.mouse.up(click_count=count)


def test_a_double_click_counts_once(table, visit):
    page = deal(visit(table()))
    picks = cards(page)[:3]
    for name in picks:
        page.mouse.dblclick(*corner(page, name))
    assert cards(page, ".picked") == picks
    page.dblclick("#pass")
    expect(page.locator(".received")).to_have_count(3)
    page.wait_for_selector(".playable")

    # The second half of this one comes so late that it meets another card, on the next turn.
    name = min(cards(page, ".playable"), key=lambda name: abs(cards(page).index(name) - 6))
    spot = corner(page, name)
    click(page, spot, 1)
    expect(card(page, name)).to_have_count(0)
    page.wait_for_selector(".playable")
    click(page, spot, 2)
    expect(page.locator("#toast")).to_have_text("A double click counts once.")
    assert (len(cards(page)), cards(page, ".picked")) == (12, [])


def test_a_double_tap_picks_once_and_a_tap_beside_a_dialog_only_closes_it(table, visit):
    page = deal(visit(table(), phone=True))
    name = cards(page)[-1]
    spot = corner(page, name)
    button(page, "Scores").tap()
    page.wait_for_selector("#sheet")
    page.touchscreen.tap(*spot)
    expect(page.locator("#sheet")).to_have_count(0)
    assert cards(page, ".picked") == []

    name = cards(page)[0]
    x, y = corner(page, name)
    touch, now = page.context.new_cdp_session(page), time.time()
    # With their own times, since a busy machine may take long to send them.
    for step, kind in enumerate(["touchStart", "touchEnd"] * 2):
        points = [{"x": x, "y": y}] if kind == "touchStart" else []
        event = {"type": kind, "touchPoints": points, "timestamp": now + 0.06 * step}
        touch.send("Input.dispatchTouchEvent", event)
    card(page, cards(page)[3]).tap(position=CORNER)
    expect(page.locator(".picked")).to_have_count(2)
    assert name in cards(page, ".picked")


def test_a_held_key_plays_one_card_and_leaves_the_summary_up(table, visit):
    page = visit(table(rules=NO_PASS))
    button(page, "Deal").click()
    for held in range(13, 0, -1):
        page.wait_for_selector(".playable")
        name = cards(page, ".playable")[0]
        card(page, name).focus()
        if held < 13:
            page.keyboard.down("Enter")  # still down from the last turn
            assert (len(cards(page)), cards(page, ".picked")) == (held, [])
            page.keyboard.up("Enter")
        page.keyboard.down("Enter")
        expect(card(page, name)).to_have_count(0)
    expect(button(page, "Next hand")).to_be_focused()
    page.keyboard.down("Enter")
    assert page.is_visible("#summary")


@pytest.mark.parametrize("clicked", ["New match", "Settings", "Hint"])
def test_enter_passes_after_a_button_has_been_clicked(clicked, table, visit):
    page = deal(visit(table(judge="beginner")))
    page.keyboard.type("abc")
    button(page, clicked).click()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.locator(".received")).to_have_count(3)


def test_a_tap_while_the_cards_move_is_answered_and_plays_nothing(table, visit):
    page = visit(table(), phone=True, clock=True)
    deal(page)
    stop_the_clock(page)
    pass_three(page)
    expect(page.locator(".received")).to_have_count(3)
    refusals = set()
    while not page.locator(".playable").count():
        page.keyboard.press("a")
        refusals.add(page.locator("#toast:visible").inner_text())
        page.clock.run_for(50)
    assert refusals == {
        "It is not your turn yet.",
        "That was too early: the cards were still moving.",
    }
    expect(page.locator("#toast")).to_contain_text("too early")
    assert (len(cards(page)), cards(page, ".picked")) == (13, [])
    page.clock.resume()
    play_one(page)
