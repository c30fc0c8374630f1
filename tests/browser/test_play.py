import re

import pytest
from playwright.sync_api import expect

from hearts_env import read_records
from tests.browser.player import (
    CORNER,
    button,
    card,
    cards,
    next_to_play,
    pass_three,
    plates_totals,
    play_hand,
    play_one,
)

SOUTH = 2
MOON_SEED = 8  # against `beginner`, with the moves that these tests make
SPY_ON_SKY = """
    new MutationObserver(() => (window.announced ??= document.querySelector(".sky")?.textContent))
        .observe(document, {childList: true, subtree: true});
"""


@pytest.fixture(scope="module")
def url(hearts):
    return hearts("play", "--seed", 1)


def test_a_whole_match_by_mouse(hearts, visit, tmp_path):
    record = tmp_path / "hands.jsonl"
    url = hearts("play", "--rules", '{"target": 27}', "--seed", 1, "--record", record)
    page = visit(url)
    page.fill("[name=name]", "<b>Ada</b>")
    page.select_option("[name=policy0]", "advanced-v0")
    page.select_option("[name=policy1]", "secret")
    button(page, "Deal").click()
    expect(page.locator('.plate[data-seat="0"]')).to_contain_text("Secret level")
    while True:
        play_hand(page)
        assert page.locator("#summary .hauls .mini").count() == 14
        if not button(page, "Next hand").is_visible():
            break
        button(page, "Next hand").click()

    records = list(read_records(record))
    totals = records[-1].game().scores
    assert len(records) > 1
    assert page.locator("#summary tbody .yours").all_inner_texts() == [
        str(hand.scores[SOUTH]) for hand in records
    ]
    expect(page.locator("#summary thead .yours")).to_have_text("<b>Ada</b>")
    winner = ["Juniper", "Clover", "You", "Maple"][totals.index(min(totals))]
    expect(page.locator("#summary h2")).to_contain_text(re.compile(f"{winner}.* win"))
    expect(page.locator(".secrets")).to_have_text(re.compile("Juniper was [BIA]"))

    button(page, "Close").click()
    assert plates_totals(page) == [f"{n}{'♛' * (n == min(totals))}" for n in totals]
    button(page, "Scores").click()
    button(page, "Play again").click()
    expect(page.locator("#title")).to_have_text("Hand 1 · Pass left")
    expect(page.locator(".playable")).to_have_count(13)


def test_a_hand_by_keyboard(url, visit):
    page = visit(url)
    page.wait_for_selector("#setup")
    page.keyboard.press("Enter")
    expect(page.locator(".playable")).to_have_count(13)
    dealt = cards(page)
    assert dealt == sorted(dealt, key=lambda c: ("CDSH".index(c[1]), "23456789TJQKA".index(c[0])))
    page.keyboard.type("abbLm")
    assert cards(page, ".picked") == [dealt[0], *dealt[-2:]]
    page.keyboard.press("Enter")
    expect(page.locator(".received")).to_have_count(3)
    for trick in range(13):
        page.wait_for_selector(".playable")
        name = cards(page, ".playable")[0]
        if trick % 2:
            page.keyboard.press(card(page, name).locator("kbd").inner_text())
        else:
            for key in ("ArrowRight", "ArrowRight", "ArrowLeft", "Enter"):
                page.keyboard.press(key)
        expect(card(page, name)).to_have_count(0)
    page.wait_for_selector("#summary")
    page.keyboard.press("Enter")
    expect(page.locator("#title")).to_have_text("Hand 2 · Pass right")
    page.keyboard.press("s")
    expect(page.locator("#sheet tbody tr")).to_have_count(1)


def test_a_phone_with_hints_and_an_illegal_card(url, visit):
    page = visit(url, phone=True, animated=True)
    button(page, "Deal").tap()
    button(page, "Hint").tap()
    expect(page.locator(".advised")).to_have_count(3)
    for name in cards(page, ".advised"):
        card(page, name).tap(position=CORNER)
    page.tap("#pass")
    page.wait_for_selector(".barred")
    card(page, cards(page, ".barred")[-1]).tap(position=CORNER)
    expect(page.locator("#toast")).to_contain_text(re.compile("must follow suit|first trick"))
    assert len(cards(page)) == 13
    for element in page.locator(".hand, .plate, .bar button:visible").all():
        box = element.bounding_box()
        assert 0 <= box["x"] <= 390 - box["width"]
        assert 0 <= box["y"] <= 740 - box["height"]


def test_settings_are_remembered(url, visit):
    page = visit(url)
    page.select_option("[name=preset]", "omnibus")
    button(page, "Deal").click()
    button(page, "Settings").click()
    page.select_option("[name=speed]", "slow")
    page.uncheck("[name=sound]")
    page.reload()
    page.wait_for_selector(".playable")
    button(page, "Settings").click()
    expect(page.locator("[name=speed]")).to_have_value("slow")
    expect(page.locator("[name=sound]")).not_to_be_checked()
    page.keyboard.press("Escape")
    button(page, "New match").click()
    expect(page.locator("[name=preset]")).to_have_value("omnibus")


def test_two_people_with_a_reload_mid_trick(url, visit):
    host = visit(url)
    host.check("[name=friend0]")
    button(host, "Deal").click()
    link = host.input_value(".invitation input")
    friend = visit(link)
    friend.get_by_label("Your name").fill("Grace")
    friend.keyboard.press("Enter")
    expect(host.locator("#seat-list .present")).to_contain_text(["Host", "Grace"])
    assert "#" not in friend.url
    button(host, "Start the match").click()
    pass_three(friend)
    expect(friend.locator("#prompt")).to_have_text("Waiting for Host")
    pass_three(host)

    while (mover := next_to_play(host, friend)) is host or not cards(friend, ".trick"):
        play_one(mover)
    hand, trick = cards(friend), cards(friend, ".trick")
    expect(host.locator("#prompt")).to_have_text("Waiting for Grace")
    assert cards(host, ".trick") == trick
    friend.reload()
    friend.wait_for_selector(".playable")
    assert (cards(friend), cards(friend, ".trick")) == (hand, trick)
    play_one(friend)

    friend.close()
    button(host, "Friends").click()
    button(host, "Let a bot play").click()
    host.keyboard.press("Escape")
    play_one(host)
    play_one(host)


def test_a_dropped_connection_resumes(url, visit):
    spy = """
        const Socket = WebSocket;
        window.WebSocket = class extends Socket {
            constructor(address) { super(address); window.socket = this; }
        };
    """
    page = visit(url, script=spy)
    button(page, "Deal").click()
    pass_three(page)
    play_one(page)
    hand = cards(page)
    page.evaluate("window.first = socket; socket.close()")
    page.wait_for_function("() => socket !== first && socket.readyState === 1")
    page.wait_for_selector(".playable")
    assert cards(page) == hand
    play_one(page)


def test_a_dead_link_says_so(url, visit):
    page = visit(f"{url}#no-such-seat")
    expect(page.locator("#toast")).to_contain_text("That seat is no longer there")
    expect(page.locator("#setup")).to_be_visible()


def test_a_moon_is_announced(hearts, visit):
    page = visit(hearts("play", "--seed", MOON_SEED, "--against", "beginner"), script=SPY_ON_SKY)
    button(page, "Deal").click()
    pass_three(page)
    for _ in range(13):
        play_one(page)
    expect(page.locator("#summary tbody .moon")).to_have_count(1)
    assert page.evaluate("announced") == "You shot the moon!"
    assert plates_totals(page) == ["26", "26", "0", "26"]
