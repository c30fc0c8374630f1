import threading

from playwright.sync_api import expect

from hearts_env import Policy
from hearts_env.policies.registry import POLICIES
from tests.browser.player import NORTH, WEST, button, deal, pass_three, plate, play_one


def test_levels_come_from_the_registry_newest_first(table, visit, monkeypatch):
    levels = {
        "beginner-v0": POLICIES["beginner-v0"],
        "mixed-v0": POLICIES["mixed-v0"],
        "intermediate-v0": POLICIES["intermediate-v0"],
        "advanced-v0": POLICIES["advanced-v0"],
        "intermediate-v1": POLICIES["advanced-v0"]._replace(summary="Has learned <b>more</b>."),
        "champion-v0": POLICIES["advanced-v0"],
    }
    monkeypatch.setattr("hearts_env.web.policies.POLICIES", levels)
    for name in levels:
        monkeypatch.setitem(POLICIES, name, levels[name])
    monkeypatch.delitem(POLICIES, "advanced-v1")
    page = visit(table(judge="beginner"))
    expect(page.locator("[name=policy0] option")).to_have_text(
        ["Beginner", "Advanced", "Intermediate v1", "Champion", "Secret level", "Intermediate v0"]
    )
    summary = page.locator(".opponent small").first
    expect(summary).to_have_text("Has learned <b>more</b>.")
    page.select_option("[name=policy0]", "champion-v0")
    expect(summary).to_have_text(levels["champion-v0"].summary)
    pass_three(deal(page))
    play_one(page)
    expect(plate(page, WEST)).to_contain_text("Champion")
    expect(plate(page, NORTH)).to_contain_text("Intermediate v1")


def test_master_tops_the_list_and_plays_and_gives_the_first_hints(hearts, visit):
    page = visit(hearts("play", "--seed", 1))
    newest = page.locator("[name=policy0] optgroup").first.locator("option")
    expect(newest).to_contain_text(["Advanced v1", "Expert v1", "Master v1", "Secret level"])
    page.select_option("[name=policy0]", "master-v1")
    pass_three(deal(page))
    play_one(page)
    expect(plate(page, WEST)).to_contain_text("Master v1")
    button(page, "Hint").click()
    expect(page.locator("#prompt")).to_contain_text("Master v1 would play")
    expect(page.locator(".playable small")).to_have_count(page.locator(".playable").count())


def test_a_slow_thinker_holds_up_only_its_own_table(table, visit, monkeypatch):
    thinking, release = threading.Event(), threading.Event()

    class SlowAtFirst(Policy):
        def choose(self, view):
            if not thinking.is_set():
                thinking.set()
                release.wait()
            return view.legal[0]

    slow = POLICIES["beginner-v0"]._replace(make=lambda seed: SlowAtFirst())
    monkeypatch.setitem(POLICIES, "slow-v0", slow)
    url = table("slow")
    try:
        held_up = deal(visit(url))
        assert thinking.wait(60)
        pass_three(held_up)
        other = deal(visit(url))
        pass_three(other)
        play_one(other)
        expect(held_up.locator("#prompt")).to_contain_text("Waiting for")
    finally:
        release.set()
    play_one(held_up)
