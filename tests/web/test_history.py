"""A table's replay shows finished hands, and gives away nothing else."""

import json

import httpx

from hearts_env import Rules
from hearts_env.web.policies import SECRET_LEVELS

SOUTH = 2


def replay_of(site, player):
    url = site.url + player.heard[0]["replay"]
    return lambda path: httpx.get(url + path, trust_env=False, timeout=120)


def play_a_hand(player):
    finished = player.table["finished"]
    while player.table["finished"] == finished:
        player.send("move", **player.lowest())
        player.await_turn()


def advised_seats(get, index):
    frames = get(f"api/hand/{index}/0?all&policy=beginner").json()["frames"]
    return {each["seat"] for frame in frames for each in frame["decisions"] if each["advice"]}


def test_only_finished_hands_of_that_table_are_served(site):
    player, other = site.host(), site.host()
    get = replay_of(site, player)
    assert get("api/hand/0/0?all").status_code == 400
    dealt = player.match["scene"]["hand"]
    play_a_hand(player)
    assert get("api/hand/0/0?all").json()["frames"][0]["known"][SOUTH] == dealt
    assert get("api/list/0").json()["count"] == len(get("api/list/0").json()["hands"]) == 1
    for in_progress in ("api/hand/1/0?all", "api/hand/1/0/0?all"):
        assert get(in_progress).status_code == 400
    assert replay_of(site, other)("api/menu").json()["hands"] == 0


def test_a_replays_link_is_no_seat_and_a_seats_is_no_replay(site):
    seated = site.host().heard[0]
    stranger = site.connect()
    stranger.send("join", token=seated["replay"].split("/")[1])
    assert stranger.hear("dismissed")["reason"] == "gone"
    for token in (seated["token"], "é"):
        answer = httpx.get(f"{site.url}replay/{token}/", trust_env=False)
        assert (answer.status_code, "no longer there" in answer.text) == (404, True)


def test_a_secret_level_is_neither_named_nor_compared_until_its_match_ends(open_site):
    site = open_site(rules=Rules(max_hands=2))
    player = site.host(policy="secret", preset="custom")
    get = replay_of(site, player)
    play_a_hand(player)
    told = [get(path).json() for path in ("api/list/0", "api/hand/0/0?all")]
    told.append(get("api/menu").json()["players"])
    assert not any(level in json.dumps(told) for level in SECRET_LEVELS)
    for level in SECRET_LEVELS:
        assert get(f"api/list/0?player=P0 ({level}, secret)").json()["count"] == 0
    assert advised_seats(get, 0) == {SOUTH}

    player.send("setup", **site.choices(policy="secret", preset="custom"))  # never to be told
    player.await_turn()
    play_a_hand(player)
    play_a_hand(player)
    abandoned, *finished = get("api/list/0").json()["hands"]
    assert abandoned["players"][0] == "P1 (secret)"
    level = player.table["seats"][0]["policy"]
    assert [hand["players"][0] for hand in finished] == [f"P1 ({level}, secret)"] * 2
    assert [hand["winners"] for hand in finished] == [None, player.match["winners"]]
    assert (advised_seats(get, 0), advised_seats(get, 1)) == ({SOUTH}, {0, 1, 2, 3})
