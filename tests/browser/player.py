"""What a person does at the table."""

import itertools

from playwright.sync_api import expect

CORNER = {"x": 16, "y": 30}  # of a card, which its neighbours leave uncovered
SOUTH, WEST, NORTH = 2, 3, 0


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def cards(page, selector=".hand"):
    """In the order that a person reads them."""
    return page.locator(selector).evaluate_all(
        """cards => cards.sort((a, b) => a.style.zIndex - b.style.zIndex)
                         .map(card => card.dataset.card)"""
    )


def card(page, name):
    return page.locator(f'.hand[data-card="{name}"]')


def pass_three(page):
    expect(page.locator(".playable")).to_have_count(13)
    for name in cards(page)[-3:]:
        card(page, name).click(position=CORNER)
    page.click("#pass")


def play_one(page):
    page.wait_for_selector("#pass", state="hidden")
    page.wait_for_selector(".playable")
    name = cards(page, ".playable")[0]
    card(page, name).click(position=CORNER)
    expect(card(page, name)).to_have_count(0)


def next_to_play(*pages):
    for page in itertools.islice(itertools.cycle(pages), 1200):
        if page.locator(".playable").count():
            return page
        page.wait_for_timeout(100)
    raise AssertionError("Nobody's turn came.")


def play_hand(page):
    page.wait_for_selector(".playable")
    if page.is_visible("#pass"):
        pass_three(page)
    for _ in range(13):
        play_one(page)
    page.wait_for_selector("#summary")


def play_hand_together(*pages):
    """Of a hand without a pass."""
    for _ in range(13 * len(pages)):
        play_one(next_to_play(*pages))
    for page in pages:
        page.wait_for_selector("#summary")


def plate(page, seat):
    return page.locator(f'.plate[data-seat="{seat}"]')


def plates_totals(page):
    """By seat, all that each plate's figures say."""
    return [plate(page, seat).locator(".total").text_content() for seat in range(4)]


def deal(page):
    button(page, "Deal").click()
    expect(page.locator(".playable")).to_have_count(13)
    return page


def invite(host, friends=1):
    """From the set-up to the lobby. Returns the friends' links."""
    host.fill("[name=name]", "Ada")
    for place in range(friends):
        host.check(f"[name=friend{place}]")
    button(host, "Deal").click()
    expect(host.locator(".invitation input")).to_have_count(friends)
    return [link.input_value() for link in host.locator(".invitation input").all()]


def rename(page, name):
    page.get_by_label("Your name").fill(name)
    page.keyboard.press("Enter")
    expect(page.locator("#seat-list")).to_contain_text(name)


def start_with_friend(visit, url):
    """Ada and Grace, each in a browser of her own, about to pass."""
    host = visit(url)
    friend = visit(invite(host)[0])
    rename(friend, "Grace")
    button(host, "Start the match").click()
    for page in (host, friend):
        expect(page.locator(".playable")).to_have_count(13)
    return host, friend


def compared(page):
    """Waits until a replay has a policy's opinion of every step."""
    page.wait_for_selector("#differences > *", state="attached")
    expect(page.locator("[aria-busy=true]")).to_have_count(0)
    return page


def stop_the_clock(page):
    """Notices stay up, and a full trick stays on the table."""
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 600)
