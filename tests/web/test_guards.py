import logging
import subprocess
import sys

import httpx
import pytest
from click.testing import CliRunner
from websockets.exceptions import ConnectionClosed, InvalidStatus

from hearts_env.cli import main
from hearts_env.web import rooms
from hearts_env.web.config import PlayConfig
from hearts_env.web.guard import OriginGuard
from hearts_env.web.server import STATIC, Listener, play_app


def get(url, **headers):
    return httpx.get(url, headers=headers, trust_env=False)


def test_host_and_origin_are_checked(serve, offered):
    url = serve(play_app(PlayConfig(offered), None), aliases=["table.test"])
    assert "default-src 'self'" in get(url).headers["content-security-policy"]
    assert get(url, host="table.test", origin="https://table.test").status_code == 200
    assert get(url, host="other.test").status_code == 403
    assert get(url, host="192.0.2.1").status_code == 403
    assert get(url, origin="http://other.test").status_code == 403
    assert get(url, origin="null").status_code == 403


def test_a_server_leaves_the_programs_log_files_open(serve, offered, tmp_path):
    handler = logging.FileHandler(tmp_path / "own.log", "w")
    serve(play_app(PlayConfig(offered), None))
    handler.emit(logging.makeLogRecord({"msg": "still open"}))
    handler.close()
    assert (tmp_path / "own.log").read_text() == "still open\n"


def test_listening_everywhere_admits_addresses_but_not_names():
    guard = OriginGuard(None, [], any_address=True)
    hosts = ["192.0.2.1:8426", "[2001:db8::1]:8426", "other.test", "[", ""]
    assert [guard._is_ours(host) for host in hosts] == [True, True, False, False, False]


def test_another_sites_page_cannot_open_a_socket(site):
    site.connect(origin=site.url.rstrip("/"))
    with pytest.raises(InvalidStatus, match="403"):
        site.connect(origin="http://other.test")


@pytest.mark.parametrize(
    "policy", ["os:getcwd", "./policy.safetensors", "search:worlds=9", [], None]
)
def test_only_offered_policies_can_be_named(policy, site):
    player = site.host()
    assert "Unknown policy" in player.refusal("setup", **site.choices(policy))
    assert "Unknown policy" in player.refusal("hint", moment=player.match["moment"], policy=policy)


def test_malformed_requests_are_refused_and_the_game_goes_on(site):
    player = site.host()
    for text in ["", "[]", "{", "[" * 4000, b"\x00", '{"type": {}}', '{"type": "move"}']:
        player.socket.send(text)
        player.hear("refused")
    for fields in [{"opponents": [1, 2, 3]}, {"name": "x" * 25}, {"preset": {}}, {"short": []}]:
        player.refusal("setup", **site.choices(**fields))
    player.refusal("hand_over", seat=4)
    player.send("move", **player.lowest())
    assert player.await_turn()


@pytest.mark.parametrize("token", ["", "guess", "é", None, 7])
def test_a_wrong_token_gets_no_seat(token, site):
    site.host()
    stranger = site.connect()
    stranger.send("join", token=token)
    assert stranger.hear("dismissed") == stranger.heard[0]


def test_an_oversized_message_ends_the_connection_but_not_the_match(site):
    player = site.host()
    player.send("rename", name="x" * rooms.LARGEST_MESSAGE)
    with pytest.raises(ConnectionClosed, match="1009"):
        player.hear("refused")
    assert site.join(player.heard[0]["token"]).match["scene"] == player.match["scene"]


def test_a_full_server_clears_only_abandoned_tables(site, monkeypatch):
    monkeypatch.setattr(rooms, "MOST_ROOMS", 2)
    staying, leaving = site.host(), site.host()
    leaving.socket.close()
    extra = site.connect()
    extra.send("setup", **site.choices())
    assert "All 2 tables are in use" in extra.hear("dismissed")["message"]
    monkeypatch.setattr(rooms, "ABANDONED_AFTER", 1e-9)
    assert site.host().match
    assert site.join(staying.heard[0]["token"]).match


def test_the_page_names_nothing_outside():
    for path in STATIC.rglob("*.*"):
        text = path.read_text("utf-8").replace("http://www.w3.org/2000/svg", "")
        assert "://" not in text, path
        assert "innerHTML" not in text, path


def test_importing_the_command_line_loads_no_web_server():
    code = "import sys, hearts_env.cli; sys.exit(bool({'starlette', 'uvicorn'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_default_address_is_loopback_and_a_busy_port_is_one_message():
    listener = Listener.open("127.0.0.1", 0)
    with listener.sock:
        assert listener.friends_url is None
        run = CliRunner().invoke(main, ["play", "--port", str(listener.sock.getsockname()[1])])
    assert run.exit_code == 1
    assert run.stderr.startswith("Error: Cannot listen on 127.0.0.1, port")
