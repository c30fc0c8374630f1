"""The real command, and the real Chromium on PATH."""

import shutil
import subprocess
import sys
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect, sync_playwright

from hearts_env.web.config import PlayConfig
from hearts_env.web.policies import OfferedPolicies
from hearts_env.web.server import play_app
from tests.web.conftest import serve  # noqa: F401

PATIENCE = 120_000  # milliseconds
A_DAY = 86_400  # seconds: a heartbeat that a busy machine cannot miss
HEARTS = f"from hearts_env.cli import main, web; web.HEARTBEAT = {A_DAY}; main()"
NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FAST = "if (location.host) localStorage['hearts.settings'] ??= JSON.stringify({speed: 'fast'})"
# A busy machine could miss a notice, so the timer that takes one down never fires.
LASTING_NOTICES = """{
    const wait = setTimeout;
    window.setTimeout = (action, delay) => (delay === 3200 ? 0 : wait(action, delay));
}"""

expect.set_options(timeout=PATIENCE)


def chromium_path():
    if not (path := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.fail("The browser tests need Chromium on PATH.", pytrace=False)
    return path


@pytest.fixture(scope="session")
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def hearts():
    """Starts `hearts ...` on a free port, and returns its URL. `prefix` is a command to run it."""
    servers = []

    def start(*words, prefix=(), host=None):
        command = [*prefix, sys.executable, "-c", HEARTS, *map(str, words)]
        command += ["--port=0", "--no-browser", *(["--host", host] if host else [])]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        url = servers[-1].stdout.readline().strip()
        assert url.startswith(f"http://{host or '127.0.0.1'}:")
        return url

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


@pytest.fixture
def table(serve):  # noqa: F811
    """Serves the table from this process, where a test can set its waits, and returns its URL."""

    def start(*policies, heartbeat=A_DAY, judge="search", seed=1, policy_seed=1, **settings):
        offered = OfferedPolicies(policies, policy_seed, judge)
        config = PlayConfig(offered, seed=seed, heartbeat=heartbeat, **settings)
        return serve(play_app(config, None), heartbeat=heartbeat)

    return start


@pytest.fixture
def visit(chromium):
    """Opens a URL in a fresh profile. An error in the page, or a request elsewhere, fails."""
    contexts, faults = [], []

    def open_page(
        url,
        phone=False,
        animated=False,
        script="",
        clock=False,
        failing_socket=False,
        browser=chromium,
    ):
        context = browser.new_context(
            viewport={"width": 390, "height": 740} if phone else {"width": 1024, "height": 640},
            has_touch=phone,
            is_mobile=phone,
            reduced_motion="no-preference" if animated else "reduce",
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.add_init_script(f"{FAST}; {LASTING_NOTICES}; {script}")
        if clock:  # it runs as usual until the test stops it
            context.clock.install()
        origin = urljoin(url, "/")
        context.on("weberror", lambda thrown: faults.append(thrown.error))

        def read(line):
            if line.type == "error" and not (failing_socket and "WebSocket" in line.text):
                faults.append(line.text)

        context.on("console", read)
        context.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
