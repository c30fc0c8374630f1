"""No match is lost: seats, absences, the network, new matches and reloads."""

import contextlib
import re
import socket
import socketserver
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from hearts_env import Rules, read_records
from hearts_env.records.record import recording
from tests.browser.conftest import A_DAY
from tests.browser.player import (
    NORTH,
    SOUTH,
    WEST,
    button,
    cards,
    deal,
    invite,
    next_to_play,
    pass_three,
    plate,
    play_hand,
    play_hand_together,
    play_one,
    rename,
    start_with_friend,
)

LOST = "The connection is lost. Trying again…"
ONE_HAND = Rules(target=1, pass_cycle=["hold"])


def test_a_browser_keeps_every_seat_that_it_has_held(table, visit):
    url = table()
    host = visit(url)
    (link,) = invite(host)
    host.goto(link)
    expect(button(host, "Start without the host")).to_be_visible()
    button(host, "Your seats").last.click()
    button(host, "Go back as Ada").click()
    expect(button(host, "Start the match")).to_be_visible()

    trial = host.context.new_page()
    trial.goto(link)
    expect(trial.locator("#lobby")).to_contain_text("The host will start")
    trial.close()
    friend = visit(link)
    rename(friend, "Grace")
    button(host, "Start the match").click()
    expect(host.locator(".playable")).to_have_count(13)
    hand = cards(host)
    host.reload()  # which keeps the tab's seat, without asking
    expect(host.locator(".playable")).to_have_count(13)

    later = host.context.new_page()
    host.close()
    later.goto(url)
    expect(later.locator("#seats li")).to_contain_text(["Host, with", "Guest, with"])
    button(later, "Go back as Ada").click()
    expect(later.locator(".playable")).to_have_count(13)
    assert cards(later) == hand
    expect(friend.locator("#unseated")).to_have_count(0)


def test_a_dead_link_does_not_cost_a_seat(table, visit):
    url = table()
    page = deal(visit(url))
    hand = cards(page)
    page.goto(f"{url}#no-such-seat")
    button(page, "Go back as You").click()
    expect(page.locator(".playable")).to_have_count(13)
    assert cards(page) == hand


def test_friends_play_on_without_the_host_who_can_come_back(table, visit):
    url = table()
    host, friend = start_with_friend(visit, url)
    host.goto("about:blank")
    pass_three(friend)
    expect(friend.locator("#prompt")).to_have_text("Waiting for Ada (away)")
    button(friend, "Let a bot play for Ada").click()
    play_one(friend)
    play_one(friend)
    expect(plate(friend, SOUTH)).to_contain_text("Bot: Intermediate")
    host.goto(url)
    expect(plate(friend, SOUTH)).to_contain_text("Host")
    while (mover := next_to_play(host, friend)) is friend:
        play_one(mover)
    play_one(host)


def test_a_friend_can_start_the_next_match_when_the_host_has_gone(table, visit):
    url = table(rules=ONE_HAND)
    host = visit(url)
    friend = visit(invite(host)[0])
    expect(friend.locator("#lobby")).to_contain_text("The host will start")
    host.goto("about:blank")
    button(friend, "Start without the host").click()
    play_hand(friend)
    expect(button(friend, "Play again")).to_be_visible()
    host.goto(url)
    expect(friend.locator("#summary")).to_contain_text("The host can start another match")
    host.close()
    button(friend, "Play again").click()
    expect(friend.locator(".hand")).to_have_count(13)


def test_the_wait_for_a_friend_is_shown_and_must_run_out(table, visit):
    host, _ = start_with_friend(visit, table(move_time=900))
    pass_three(host)
    stand_in = host.locator("#stand-in")
    expect(stand_in).to_have_text(re.compile(r"Let a bot play in \d{3} s"))
    expect(stand_in).not_to_have_text(stand_in.text_content())
    expect(stand_in).to_be_disabled()
    button(host, "Friends").click()
    expect(host.locator("#friends .button:disabled")).to_contain_text("Let a bot play in")


def test_an_idle_friends_seat_goes_to_a_bot_and_is_taken_back(table, visit):
    host, friend = start_with_friend(visit, table(move_time=1))
    pass_three(host)
    button(host, "Let a bot play for Grace").click()
    play_one(host)
    expect(friend.locator("#prompt")).to_have_text("A bot is playing for you")
    friend.locator(".hand").last.click()
    expect(friend.locator("#toast")).to_contain_text("Take your seat back first")
    button(friend, "Take my seat back").click()
    expect(plate(host, WEST)).to_contain_text("Friend")
    while (mover := next_to_play(host, friend)) is host:
        play_one(mover)
    play_one(friend)


@pytest.fixture
def cable():
    """Relays to a loopback server. While `up` is clear, bytes vanish and no socket is closed."""
    up, relays = threading.Event(), []

    def pump(source, sink):
        with contextlib.suppress(OSError):
            while (data := source.recv(65536)) and up.is_set():
                sink.sendall(data)
            up.wait()  # a stream that has lost bytes is closed once the network is back
            sink.shutdown(socket.SHUT_RDWR)

    def lay(url):
        class Relay(socketserver.BaseRequestHandler):
            def handle(self):
                with socket.create_connection(("127.0.0.1", urlsplit(url).port)) as server:
                    threading.Thread(target=pump, args=(server, self.request), daemon=True).start()
                    pump(self.request, server)

        relays.append(relay := socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay))
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        up.set()
        return f"http://127.0.0.1:{relay.server_address[1]}/", up

    yield lay
    up.set()
    for relay in relays:
        relay.shutdown()
        relay.server_close()


def test_a_silent_network_is_noticed_at_both_ends(table, visit, cable):
    url = table(heartbeat=1)
    relayed, up = cable(url)
    host = visit(url, failing_socket=True)
    friend = visit(invite(host)[0].replace(url, relayed), failing_socket=True)
    expect(host.locator("#seat-list")).to_contain_text("MapleHere")
    up.clear()
    expect(friend.locator("#toast")).to_have_text(LOST)
    expect(host.locator("#seat-list")).to_contain_text("MapleInvited")
    up.set()
    expect(friend.locator("#toast")).to_be_hidden()
    expect(host.locator("#seat-list")).to_contain_text("MapleHere")


def test_a_move_made_on_a_dead_network_gets_through_when_it_is_back(table, visit, cable):
    url = table()
    relayed, up = cable(url)
    host = visit(url)
    friend = visit(invite(host)[0].replace(url, relayed), clock=True, failing_socket=True)
    expect(friend.locator("#lobby")).to_be_visible()
    button(host, "Start the match").click()
    expect(friend.locator(".playable")).to_have_count(13)
    picks = cards(friend)[-3:]
    up.clear()
    pass_three(friend)
    for _ in range(10_000):
        if friend.is_visible(".lost"):
            break
        friend.clock.fast_forward(1000 * A_DAY)  # one heartbeat
    expect(friend.locator("#toast")).to_have_text(LOST)
    up.set()
    expect(friend.locator("#prompt")).to_have_text("Waiting for Ada")
    assert cards(friend, ".picked") == picks
    pass_three(host)
    expect(host.locator(".received")).to_have_count(3)


def test_a_forgotten_window_that_comes_back_online_leaves_the_seat_alone(table, visit, cable):
    url = table()
    relayed, up = cable(url)
    host = visit(url)
    (link,) = invite(host)
    forgotten = visit(link.replace(url, relayed), failing_socket=True)
    expect(forgotten.locator("#lobby")).to_be_visible()
    up.clear()
    in_use = visit(link)
    expect(in_use.locator("#lobby")).to_be_visible()
    up.set()
    expect(forgotten.locator("#unseated")).to_contain_text("opened in another window")
    rename(in_use, "Grace")
    button(forgotten, "Play here").click()
    expect(forgotten.locator("#lobby")).to_contain_text("Grace")
    expect(in_use.locator("#unseated")).to_be_visible()


def test_a_friend_keeps_the_result_and_its_review_when_the_host_plays_again(table, visit):
    host = visit(table(rules=ONE_HAND, judge="search:worlds=8"))
    friend = visit(invite(host)[0])
    expect(friend.locator("#lobby")).to_be_visible()
    button(host, "Start the match").click()
    play_hand_together(host, friend)
    result = friend.locator("#summary .content").text_content()
    button(friend, "Review").click()
    review = friend.locator("#review .content")
    expect(review).to_contain_text("judged only on what you could see")
    judged = review.text_content()

    button(host, "Play again").click()
    expect(host.locator("#summary")).to_have_count(0)
    expect(friend.locator("#summary")).to_contain_text("Another match has begun.")
    expect(friend.locator(".hand")).to_have_count(13)
    expect(review).to_have_text(judged)
    friend.reload()
    expect(friend.locator("#summary .content")).to_have_text(result)
    button(friend, "To the table").click()
    play_one(next_to_play(host, friend))

    button(friend, "Scores").click()
    button(friend, "Last match").click()
    expect(friend.locator("#summary .content")).to_have_text(result)
    button(friend, "Review").click()
    expect(review).to_have_text(judged)
    button(friend, "Back").click()

    button(host, "New match").click()
    button(host, "End it and deal").click()
    expect(friend.locator("#summary")).to_contain_text("Another match is being set up.")
    button(friend, "To the table").click()
    expect(friend.locator("#lobby").get_by_role("button", name="Last match")).to_be_visible()


def test_a_reload_during_the_pass_keeps_the_picks(table, visit):
    page = deal(visit(table()))
    page.keyboard.type("abcb")
    picks = cards(page, ".picked")
    page.reload()
    expect(page.locator(".playable")).to_have_count(13)
    assert cards(page, ".picked") == picks == [cards(page)[0], cards(page)[2]]
    page.keyboard.press("n")
    button(page, "End it and deal").click()
    expect(page.locator(".playable:not(.picked)")).to_have_count(13)


def test_a_friend_whose_seat_went_to_a_bot_is_told_so(table, visit):
    host = visit(table())
    links = invite(host, friends=2)
    present = visit(links[0])
    expect(present.locator("#lobby")).to_be_visible()
    button(host, "Change the table").click()
    for place in (0, 1):
        host.uncheck(f"[name=friend{place}]")
    deal(host)
    for page in (present, visit(links[1])):
        expect(page.locator("#unseated p")).to_have_text("The host has given your seat to a bot.")
    button(present.locator("#unseated"), "New match").click()
    deal(present)


def test_names_must_differ_and_nobody_else_is_called_you(table, visit):
    host = visit(table())
    for name, refusal in [("you", "another name than “You”"), ("clover", "both be called Clover")]:
        host.fill("[name=name0]", name)
        button(host, "Deal").click()
        expect(host.locator("#setup #toast")).to_contain_text(refusal)
    host.fill("[name=name0]", "Maple")
    friend = visit(invite(host)[0])
    for name, refusal in [("ada", "both be called ada"), ("You", "another name than “You”")]:
        friend.get_by_label("Your name").fill(name)
        friend.keyboard.press("Enter")
        expect(friend.locator("#toast")).to_contain_text(refusal)
        expect(friend.get_by_label("Your name")).to_have_value("Maple")
    expect(host.locator("#lobby b")).to_have_text(["Ada", "Maple", "Juniper", "Clover"])


def test_a_guest_can_simply_leave_and_go_back(table, visit):
    host = visit(table())
    friend = visit(invite(host)[0])
    button(friend, "Leave").click()
    expect(friend.locator("#unseated h2")).to_have_text("You have left")
    expect(host.locator("#toast")).to_have_text("Maple has left the table.")
    expect(host.locator("#seat-list")).to_contain_text("MapleInvited")
    friend.reload()  # which does not sit them down again
    button(friend, "Go back as Maple").click()
    expect(friend.locator("#lobby")).to_be_visible()

    button(host, "Start the match").click()
    button(friend, "Friends").click()
    button(friend, "Leave").click()
    expect(plate(host, WEST)).to_contain_text("Bot: Intermediate")
    button(friend, "Go back").click()
    expect(plate(host, WEST)).to_contain_text("Friend")


def test_a_host_is_asked_before_ending_a_match_and_friends_keep_their_names(table, visit):
    host, friend = start_with_friend(visit, table())
    hand = cards(friend)
    host.keyboard.press("n")
    expect(host.locator("#setup h2")).to_have_text("End this match?")
    expect(host.locator(".warning")).to_contain_text("ends this one for you and Grace")
    host.keyboard.press("Enter")  # the safe answer is the default
    expect(host.locator("#setup")).to_have_count(0)
    pass_three(host)
    expect(host.locator("#prompt")).to_have_text("Waiting for Grace")
    assert cards(friend) == hand

    button(host, "New match").click()
    expect(host.locator("[name=name0]")).to_have_value("Grace")
    button(friend, "Friends").click()
    rename(friend, "Grace H.")  # while the form is open
    button(host, "End it and deal").click()
    expect(friend.locator("#toast")).to_contain_text("Ada has ended the match")
    for page in (host, friend):
        expect(page.locator("#lobby b")).to_have_text(["Ada", "Grace H.", "Juniper", "Clover"])
    button(host, "Change the table").click()
    host.uncheck("[name=friend0]")
    expect(host.locator("[name=name0]")).to_have_value("Maple")


def test_a_guest_is_asked_before_leaving_and_can_come_back(table, visit):
    host, friend = start_with_friend(visit, table())
    button(friend, "New match").click()
    expect(friend.locator("#setup h2")).to_have_text("Leave this table?")
    expect(friend.locator(".warning")).to_contain_text("A bot plays for you here")
    button(friend, "Leave and deal").click()
    expect(plate(friend, SOUTH)).to_contain_text("Grace")
    pass_three(host)
    play_one(host)
    button(friend, "Your seats").click()
    button(friend, "Go back as Grace").click()
    expect(plate(friend, SOUTH)).to_contain_text("Ada")
    expect(plate(host, WEST)).to_contain_text("Friend")


def test_a_summary_survives_a_reload_and_the_record_names_a_secret_level(table, visit, tmp_path):
    with recording(tmp_path / "hands.jsonl") as record_hand:
        page = visit(table(record_hand=record_hand))
        page.select_option("[name=policy1]", "secret")
        play_hand(deal(page))
    summary = page.locator("#summary .content").text_content()
    page.reload()
    expect(page.locator("#summary .content")).to_have_text(summary)
    button(page, "Next hand").click()
    expect(page.locator(".playable")).to_have_count(13)
    page.reload()
    expect(page.locator(".playable")).to_have_count(13)
    expect(page.locator("#summary")).to_have_count(0)

    expect(plate(page, NORTH)).to_contain_text("Secret level")
    (record,) = read_records(tmp_path / "hands.jsonl")
    assert re.fullmatch(
        r"Juniper \((beginner-v0|intermediate-v0|advanced-v1), secret\)", record.players[0]
    )
