"""Two computers on one cable, as network namespaces that reach nothing but each other."""

import contextlib
import os
import shlex
import shutil
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.conftest import OFFLINE, chromium_path
from tests.browser.player import (
    button,
    cards,
    invite,
    next_to_play,
    pass_three,
    play_one,
    rename,
)

HOST_ADDRESS, FRIEND_ADDRESS = "192.0.2.1", "192.0.2.2"  # reserved for examples


def ip(words):
    subprocess.run(["ip", *words.split()], check=True, capture_output=True, text=True)


@pytest.fixture(scope="module")
def computers():
    """For the host and the friend, the words that run a command on their computer."""
    if not shutil.which("ip"):
        pytest.skip("Network namespaces need Linux and iproute2.")
    host, friend = (f"hearts-{os.getpid()}-{who}" for who in ("host", "friend"))
    with contextlib.ExitStack() as made:
        try:
            for name in (host, friend):
                ip(f"netns add {name}")
                made.callback(ip, f"netns delete {name}")
            ip(f"-n {host} link add cable type veth peer name cable netns {friend}")
            for name, address in [(host, HOST_ADDRESS), (friend, FRIEND_ADDRESS)]:
                ip(f"-n {name} address add {address}/24 dev cable")
                ip(f"-n {name} link set cable up")
                ip(f"-n {name} link set lo up")
                ip(f"netns exec {name} true")
        except subprocess.CalledProcessError as error:
            pytest.skip(f"This machine allows no network namespace: {error.stderr.strip()}")
        yield [["ip", "netns", "exec", name] for name in (host, friend)]


@pytest.fixture
def browsers(computers, chromium, tmp_path):
    """One on each computer. Playwright drives them through pipes, which need no network."""
    with contextlib.ExitStack() as running:

        def launch(prefix):
            script = tmp_path / prefix[-1]
            script.write_text(f'#!/bin/sh\nexec {shlex.join([*prefix, chromium_path()])} "$@"\n')
            script.chmod(0o700)
            flags = [*OFFLINE, "--no-proxy-server"]
            browser = chromium.browser_type.launch(executable_path=script, args=flags)
            return running.enter_context(browser)

        yield [*map(launch, computers)]


def test_a_friend_joins_from_another_computer(computers, browsers, hearts, visit):
    url = hearts("play", "--seed", 1, host=HOST_ADDRESS, prefix=computers[0])
    host = visit(url, browser=browsers[0])
    (link,) = invite(host)
    assert link.startswith(f"{url}#")
    expect(host.locator("#lobby")).not_to_contain_text("only on this computer")
    button(host, "Copy").click()  # with no clipboard API, which plain HTTP lacks
    expect(host.locator("#toast")).to_have_text("The link is copied.")

    friend = visit(link, browser=browsers[1])
    rename(friend, "Grace")
    sockets = ["ss", "--tcp", "--numeric", "--no-header", "dst", FRIEND_ADDRESS]
    assert HOST_ADDRESS in subprocess.check_output([*computers[0], *sockets], text=True)
    button(host, "Start the match").click()
    for page in (host, friend):
        pass_three(page)
    for _ in range(4):
        play_one(next_to_play(host, friend))
    assert [len(cards(page)) for page in (host, friend)] == [11, 11]
