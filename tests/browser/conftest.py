"""The real command, and the real Chromium on PATH."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE = 60_000  # milliseconds
NAMES = ("chromium", "chromium-browser", "google-chrome")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
FAST = "localStorage['hearts.settings'] ??= JSON.stringify({speed: 'fast'})"

expect.set_options(timeout=PATIENCE)


@pytest.fixture(scope="session")
def chromium():
    if not (path := next(filter(None, map(shutil.which, NAMES)), None)):
        pytest.fail("The browser tests need Chromium on PATH.", pytrace=False)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def hearts():
    """Starts `hearts ...` on a free port, and returns its URL."""
    servers = []

    def start(*words):
        command = [sys.executable, "-m", "hearts_env", *map(str, words), "--port=0", "--no-browser"]
        servers.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        url = servers[-1].stdout.readline().strip()
        assert url.startswith("http://127.0.0.1:")
        return url

    yield start
    for server in servers:
        server.terminate()
        server.communicate()


@pytest.fixture
def visit(chromium):
    """Opens a URL in a fresh profile. An error in the page, or a request elsewhere, fails."""
    contexts, faults = [], []

    def open_page(url, phone=False, animated=False, script=""):
        context = chromium.new_context(
            viewport={"width": 390, "height": 740} if phone else {"width": 1024, "height": 640},
            has_touch=phone,
            is_mobile=phone,
            reduced_motion="no-preference" if animated else "reduce",
        )
        contexts.append(context)
        context.set_default_timeout(PATIENCE)
        context.add_init_script(f"{FAST}; {script}")
        page, origin = context.new_page(), url.partition("#")[0]
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or faults.append(sent.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults
