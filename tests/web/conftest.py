import contextlib
import json
import threading

import pytest
from websockets.sync.client import connect

from hearts_env.web.config import PlayConfig
from hearts_env.web.policies import OfferedPolicies
from hearts_env.web.server import Listener, Server, play_app

PATIENCE = 300  # seconds, since the first move may compile a kernel


@pytest.fixture(scope="session")
def offered():
    return OfferedPolicies(seed=0, judge="search:worlds=8")


@pytest.fixture
def serve():
    """Runs an app on a free loopback port until the test ends, and returns its URL."""
    running = []

    def start(app, aliases=(), heartbeat=PATIENCE):
        listener, ready = Listener.open("127.0.0.1", 0, aliases), threading.Event()
        server = Server(app, listener, ready.set, heartbeat)
        running.append((server, threading.Thread(target=server.run, daemon=True)))
        running[-1][1].start()
        assert ready.wait(PATIENCE)
        return listener.url

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()


class Player:
    """A browser, less the page."""

    def __init__(self, socket):
        self.socket, self.heard, self.table = socket, [], None

    def send(self, type, **fields):
        self.socket.send(json.dumps({"type": type, **fields}))

    def hear(self, type, condition=lambda message: True):
        while True:
            message = json.loads(self.socket.recv(PATIENCE))
            self.heard.append(message)
            if message["type"] == "table":
                self.table = message
            if message["type"] == type and condition(message):
                return message
            assert message["type"] not in ("refused", "dismissed"), message

    def refusal(self, type, **fields):
        self.send(type, **fields)
        return self.hear("refused")["message"]

    @property
    def match(self):
        return self.table["match"]

    def await_turn(self):
        """Returns at a new decision of this seat's, or False once the match is over."""
        before = self.match and self.match["moment"]

        def ready(table):
            match = table["match"]
            fresh = match and match["moment"] != before
            return fresh and (match["winners"] or table["you"] in match["awaited"])

        return not self.hear("table", ready)["match"]["winners"]

    def lowest(self):
        scene = self.match["scene"]
        legal = [card for card in scene["hand"] if card not in scene["barred"]]
        return {
            "moment": self.match["moment"],
            "cards": legal[: 3 if scene["phase"] == "passing" else 1],
        }


class Site:
    def __init__(self, url, sockets):
        self.url, self._sockets = url, sockets

    def connect(self, **options):
        address = f"{self.url.replace('http', 'ws')}api/socket"
        return Player(
            self._sockets.enter_context(connect(address, proxy=None, max_queue=None, **options))
        )

    @staticmethod
    def choices(policy="beginner", friends=(), **changes):
        opponents = [{"name": f"P{n}", "policy": policy, "friend": n in friends} for n in range(3)]
        return {"name": "Host", "preset": "standard", "opponents": opponents, **changes}

    def host(self, **choices):
        """Without friends, returns at the host's first decision."""
        player = self.connect()
        player.send("setup", **self.choices(**choices))
        player.hear("table")
        return player

    def join(self, token):
        player = self.connect()
        player.send("join", token=token)
        player.hear("table")
        return player


@pytest.fixture
def open_site(serve, offered):
    with contextlib.ExitStack() as sockets:

        def start(offered=offered, **settings):
            return Site(serve(play_app(PlayConfig(offered, seed=1, **settings), None)), sockets)

        yield start


@pytest.fixture
def site(open_site):
    return open_site()
