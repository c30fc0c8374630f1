"""Each sound is played at its event, and at no other time."""

from playwright.sync_api import expect

from hearts_env import Rules, read_records
from hearts_env.records.record import recording
from tests.browser.player import button, deal, pass_three, play_hand, play_one
from tests.browser.test_play import MOON_SEED

# A sound is known by its first note. With it goes what the page showed as it began.
LISTEN = """{
    const sounds = {190: "card", 2637: "hearts", 147: "queen", 523: "fanfare"};
    const start = OscillatorNode.prototype.start;
    window.heard = [];
    OscillatorNode.prototype.start = function (time) {
        const sound = sounds[Math.round(this.frequency.value)];
        const top = [...document.querySelectorAll(".trick")]
            .sort((a, b) => b.style.zIndex - a.style.zIndex)[0];
        const shown = document.querySelector(".sky") ? "moon" : top?.dataset.card ?? "end";
        if (sound) heard.push([sound, shown]);
        start.call(this, time);
    };
}"""


def test_the_cards_the_queen_broken_hearts_a_moon_and_a_win_each_sound(table, visit, tmp_path):
    with recording(tmp_path / "hands.jsonl") as record_hand:
        url = table("beginner", rules=Rules(target=1), seed=MOON_SEED, record_hand=record_hand)
        page = visit(url, script=LISTEN)
        play_hand(deal(page))
    expect(page.locator("#summary h2")).to_have_text("You win!")
    played = [str(card) for _, card in next(read_records(tmp_path / "hands.jsonl")).plays]
    special = {"QS": "queen", next(card for card in played if card[1] == "H"): "hearts"}
    events = [[special.get(card, "card"), card] for card in played]
    events += [["fanfare", "moon"], ["fanfare", "end"]]
    assert page.evaluate("heard") == events

    button(page, "Close").click()
    button(page, "Scores").click()
    expect(page.locator("#summary")).to_be_visible()
    assert page.evaluate("heard") == events


def test_nothing_sounds_once_sound_is_off(table, visit):
    page = deal(visit(table(), script=LISTEN))
    pass_three(page)
    play_one(page)
    button(page, "Settings").click()
    page.uncheck("[name=sound]")
    page.keyboard.press("Escape")
    heard = page.evaluate("heard")
    play_one(page)
    assert page.evaluate("heard") == heard != []
