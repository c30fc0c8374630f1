"""Every card can be read, at the sizes that phones really leave a page."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from hearts_env import Rules
from tests.browser.player import (
    CORNER,
    button,
    card,
    cards,
    compared,
    deal,
    next_to_play,
    pass_three,
    play_hand,
    play_one,
    start_with_friend,
    stop_the_clock,
)

SIDEWAYS = [(802, 293), (750, 342), (667, 331), (568, 320)]
SIZES = [*SIDEWAYS, (390, 664), (360, 560), (1024, 640)]
RECORDS = Path(__file__).parents[1] / "records" / "version1.jsonl"

# No real hand gives every seat the widest row of points at once.
EVERY_CHIP = """{
    const parse = JSON.parse, most = [..."23456789TJ"].map(rank => `${rank}H`).concat("QS", "JD");
    JSON.parse = text =>
        parse(text, (key, value) => (key === "taken" ? Array(4).fill(most) : value));
}"""
COVERED = """() => {
    const all = selector => [...document.querySelectorAll(selector)]
        .filter(element => element.checkVisibility({visibilityProperty: true}));
    const name = element => element.closest(".card")?.dataset.card ?? element.textContent.trim();
    const box = element => {
        const {left, right, top, bottom, height} = element.getBoundingClientRect();
        const spare = element.tagName === "text" ? height / 6 : 0;  // above and below a digit
        return {left, right, top: top + spare, bottom: bottom - spare};
    };
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1;
    const indices = all(".card:not(.leaving) .face").flatMap(face => {
        const rank = face.querySelector("text");
        return [rank, rank.nextSibling];
    });
    const things = all(`.plate, .taken .mini, .tool, #pass, #toast, #prompt:not(:empty),
        nav button, .bar select, .body small, .placard`);
    const belong = (a, b) => a.contains(b) || b.contains(a);
    const faults = [];
    for (const thing of [...indices, ...things]) {
        const at = box(thing);
        if (at.left < 0 || at.top < 0 || at.right > innerWidth || at.bottom > innerHeight)
            faults.push(`${name(thing)} is off the screen`);
        for (const other of things)
            if (!belong(thing, other) && meet(at, box(other)))
                faults.push(`${name(other)} covers ${name(thing)}`);
    }
    for (const index of indices) {
        const {left, right, top, bottom} = box(index);
        const onTop = document.elementFromPoint(left + 0.8 * (right - left), (top + bottom) / 2);
        if (onTop !== index.closest(".card")) faults.push(`${name(index)} is under something`);
    }
    return faults;
}"""
CUT_SHORT = """selector => [...document.querySelectorAll(selector)]
    .filter(element => element.scrollWidth > element.clientWidth + 1
        || element.matches("b") && element.scrollHeight > element.clientHeight + 4)
    .map(element => element.value ?? element.textContent)"""
OUT_OF_SIGHT = "content => content.scrollHeight - content.clientHeight - content.scrollTop > 2"


def at_each_size(page, sizes=SIZES):
    for width, height in sizes:
        page.set_viewport_size({"width": width, "height": height})
        # An observer hears of the new size after the page's own observers have laid it out.
        page.wait_for_function(f"() => innerWidth === {width} && innerHeight === {height}")
        page.evaluate("new Promise(done => new ResizeObserver(done).observe(document.body))")
        yield width, height


def covered(page, sizes=SIZES):
    return {
        size: faults for size in at_each_size(page, sizes) if (faults := page.evaluate(COVERED))
    }


def test_nothing_covers_a_rank_a_suit_or_a_control(table, visit):
    page = visit(table(), phone=True, script=EVERY_CHIP, clock=True)
    deal(page)
    button(page, "Hint").click()
    expect(page.locator(".advised")).to_have_count(3)
    stop_the_clock(page)
    page.keyboard.type("agmb")
    expect(page.locator("#toast")).to_contain_text("three already")
    assert covered(page) == {}

    page.clock.resume()
    page.click("#pass")
    while page.wait_for_selector(".barred") and len(cards(page, ".trick")) < 3:
        play_one(page)
    stop_the_clock(page)
    card(page, cards(page, ".barred")[-1]).click(position=CORNER)
    expect(page.locator("#toast")).to_be_visible()
    assert covered(page) == {}
    card(page, cards(page, ".playable")[0]).click(position=CORNER)
    expect(page.locator(".trick")).to_have_count(4)
    assert covered(page) == {}


def test_nothing_is_covered_in_a_replay(hearts, visit):
    page = visit(f"{hearts('replay', RECORDS, '--policy', 'beginner')}#1.28", phone=True)
    expect(page.locator(".trick")).to_have_count(3)
    assert covered(page) == {}
    compared(page).keyboard.press("Home")
    assert covered(page) == {}
    page.locator("#timeline").fill("40")
    page.select_option("#eyes", label="As South sees it")
    page.wait_for_selector(".void")
    assert covered(page) == {}


def test_a_judges_values_cover_nothing(hearts, visit):
    page = visit(hearts("replay", RECORDS, "--policy", "search:worlds=8"), phone=True)
    expect(compared(page).locator(".body small")).to_have_count(13)
    assert covered(page) == {}
    for step in (5, 9):  # leads, from which most cards may be chosen
        page.locator("#timeline").fill(str(step))
        assert compared(page).locator(".body small").count() > 6
        assert covered(page) == {}


def test_the_totals_stay_in_sight_late_in_a_match(table, visit):
    many_hands = """{
        const parse = JSON.parse, zeros = [0, 0, 0, 0];
        const row = {number: 1, direction: "left", scores: zeros, totals: zeros, shooter: null,
            taken: [[], [], [], []]};
        JSON.parse = text =>
            parse(text, (key, value) => (key === "sheet" ? Array(12).fill(row) : value));
    }"""
    page = visit(table(), phone=True, script=many_hands)
    button(page, "Deal").click()
    for _ in at_each_size(page, SIDEWAYS):
        expect(page.locator("#summary .more")).to_be_visible()
        expect(page.locator("#summary tfoot")).to_be_in_viewport(ratio=0.95)


def test_the_whole_set_up_fits_sideways(table, visit):
    page = visit(table(), phone=True)
    for asking in (False, True):
        expect(page.locator(".warning")).to_have_count(int(asking))
        for size in at_each_size(page, SIDEWAYS):
            assert not page.locator("#setup .content").evaluate(OUT_OF_SIGHT), size
            expect(page.locator("[name=preset]")).to_be_in_viewport(ratio=1)
            expect(page.locator("#setup .more")).to_be_hidden()
        if not asking:
            deal(page).keyboard.press("n")


def test_a_dialog_says_when_there_is_more_below(table, visit):
    page = deal(visit(table(), phone=True))
    button(page, "Help").click()
    content, more = page.locator("#help .content"), button(page, "More below ↓")
    for _ in at_each_size(page, SIDEWAYS):
        content.evaluate("content => content.scrollTo(0, 0)")
        expect(more).to_be_visible()
        more.click()
        assert content.evaluate("content => content.scrollTop") > 0
        content.evaluate("content => content.scrollTo(0, 1e4)")
        expect(more).to_be_hidden()


def test_names_are_whole_where_there_is_room(table, visit):
    names = ["Augusta King", "Margaret Hamilton", "Katherine Johnson", "Annie Easley"]
    page = visit(table(rules=Rules(pass_cycle=["hold"])))
    for field, name in zip(["name", "name0", "name1", "name2"], names, strict=True):
        page.fill(f"[name={field}]", name)
    for size in at_each_size(page, [*SIDEWAYS, SIZES[-1]]):
        assert page.evaluate(CUT_SHORT, "#setup [type=text]") == [], size
    button(page, "Deal").click()
    page.wait_for_selector(".playable")
    for size in at_each_size(page):
        assert page.evaluate(CUT_SHORT, ".who b") == [], size
    play_hand(page)
    for size in at_each_size(page):
        assert page.evaluate(CUT_SHORT, ".name, .scores th, .content") == [], size


def test_the_longest_names_leave_every_player_in_sight(table, visit):
    page = visit(table(rules=Rules(pass_cycle=["hold"], max_hands=1)), phone=True)
    for field, letter in zip(["name", "name0", "name1", "name2"], "WMQO", strict=True):
        page.fill(f"[name={field}]", letter * 24)
    button(page, "Deal").click()
    play_hand(page)
    for size in at_each_size(page):
        for name in page.locator("#summary .hauls .name").all():
            expect(name).to_be_in_viewport(ratio=1)
            assert name.bounding_box()["width"] > 70, size
        assert page.evaluate(CUT_SHORT, ".content") == [], size
    button(page, "Close").click()
    assert covered(page) == {}


def test_an_open_score_sheet_and_a_refusal_follow_the_play(table, visit):
    host, friend = start_with_friend(visit, table())
    pass_three(host)
    expect(host.locator("#prompt")).to_have_text("Waiting for Grace")
    pass_three(friend)
    first = next_to_play(host, friend)
    second = friend if first is host else host
    second.wait_for_selector("#prompt:has-text('Waiting for')")
    second.locator(".hand").last.click()
    expect(second.locator("#toast")).to_have_text("It is not your turn yet.")
    play_one(first)
    button(first, "Scores").click()
    expect(first.locator(".last-trick")).to_have_count(0)
    second.wait_for_selector(".playable")
    expect(second.locator("#toast")).not_to_contain_text("not your turn")
    played = cards(second, ".playable")[0]
    play_one(second)
    expect(first.locator(".last-trick li")).to_have_count(4)
    assert played[0].replace("T", "10") in first.locator(".last-trick").inner_text()


@pytest.mark.parametrize(
    ("preset", "said"),
    [
        (
            "standard",
            ["reaches 50", "left, right, across, no pass", "J♦ scores nothing", "others 26"],
        ),
        ("omnibus", ["J♦ scores −10", "13 hearts, Q♠ and J♦"]),
        ("custom", ["reaches 30", "No cards are passed", "you score −26", "one or Q♠"]),
    ],
)
def test_help_states_the_rules_of_this_table(preset, said, table, visit):
    rules = Rules(pass_cycle=["hold"], target=30, moon="subtract", qs_breaks_hearts=True)
    page = visit(table(rules=rules))
    page.select_option("[name=preset]", "standard")
    page.get_by_label("A short match, to 50 points").check()
    page.select_option("[name=preset]", preset)
    length = "Played to 30 points" if preset == "custom" else "A short match, to 50 points"
    expect(page.locator("#choices > .check")).to_have_text(length)
    button(page, "Deal").click()
    page.wait_for_selector(".playable")
    button(page, "Help").click()
    for words in said:
        expect(page.locator("#help")).to_contain_text(words)


def test_help_gives_no_advice_on_what_the_rules_leave_out(table, visit):
    page = visit(table(rules=Rules(pass_cycle=["hold"], moon="off", avoid_all_tricks_bonus=True)))
    button(page, "Deal").click()
    page.wait_for_selector(".playable")
    button(page, "Help").click()
    said = page.inner_text("#help")
    assert "There is no shooting the moon" in said
    assert not re.search("26|unless someone shoots|Pass ", said)
