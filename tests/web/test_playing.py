import json
import re
import threading
from pathlib import Path

import numpy as np
import pytest

from hearts_env import Card, Game, Rules, read_records
from hearts_env.records.record import recording
from hearts_env.web import room, scenes
from hearts_env.web.policies import SECRET_LEVELS, OfferedPolicies, draw_level

SOUTH, WEST = 2, 3
RELEASE = threading.Event()


class Highest:
    def choose(self, view):
        return view.legal[-1]

    def probabilities(self, views):
        return views.action_mask / views.action_mask.sum(axis=1, keepdims=True)


def cheat(view):
    return next(card for card in range(52) if card not in view.legal)


def wait_for_release(view):
    RELEASE.wait()
    return view.legal[0]


def cards_in(message):
    return {*map(Card, re.findall(r"\b[2-9TJQKA][CDHS]\b", json.dumps(message)))}


def test_nothing_sent_to_a_seat_shows_a_hidden_card(open_site, tmp_path):
    with recording(tmp_path / "table.jsonl") as record_hand:
        site = open_site(rules=Rules(target=79), record_hand=record_hand)  # at least four hands
        player = site.host(policy="secret", preset="custom")
        while True:
            player.send("hint", moment=player.match["moment"], policy="beginner")
            player.hear("hint")
            player.refusal("move", moment=player.match["moment"], cards=["AS", "KS"])
            player.send("move", **player.lowest())
            if not player.await_turn():
                break
    records = list(read_records(tmp_path / "table.jsonl"))
    assert {record.direction for record in records} == {"left", "right", "across", "hold"}
    assert [row["scores"] for row in player.match["sheet"]] == [[*r.scores] for r in records]

    known = set()
    for message in player.heard:
        if message["type"] == "table":
            scene, sheet = message["match"]["scene"], message["match"]["sheet"]
            record = records[scene["number"] - 1]
            assert len(sheet) == scene["number"] - (scene["phase"] != "over")
            known = {*record.game(0).view(SOUTH).hand}
            if scene["phase"] != "passing":
                known |= {*record.game(12 if any(record.passes) else 0).view(SOUTH).hand}
                known |= {card for _, card in record.plays[: len(scene["plays"])]}
            message = message | {"match": message["match"] | {"sheet": None}}  # finished hands
        if message["type"] != "seated":
            assert cards_in(message) <= known
            assert not re.search(r"seed|key|deal|\d{4}", json.dumps(message, ensure_ascii=False))

    *during, last = (message for message in player.heard if message["type"] == "table")
    assert not any(level in json.dumps(during) for level in SECRET_LEVELS)
    assert {seat["policy"] for seat in last["seats"] if seat["was_secret"]} <= {*SECRET_LEVELS}
    told = [f"{seat['name']} ({seat['policy']}, secret)" for seat in last["seats"]]
    assert {record.players for record in records} == {(*told[:2], "Host", told[3])}
    totals = player.match["sheet"][-1]["totals"]
    assert player.match["winners"] == np.flatnonzero(np.equal(totals, min(totals))).tolist()


def test_a_scene_is_the_same_wherever_the_hidden_cards_lie():
    game = Game(seed=2, direction="across")
    while not game.over:
        view = game.view(SOUTH)
        assert scenes.scene(view.sample(seed=1).view(SOUTH)) == scenes.scene(view)
        game.play(game.legal_cards()[-1])


def test_doubled_stale_and_illegal_moves_change_nothing(site):
    player = site.host()
    passing = player.lowest()
    card = passing["cards"][0]
    assert "already been picked" in player.refusal("move", **passing | {"cards": [card] * 3})
    player.send("move", **passing)
    player.await_turn()
    before, move = player.match, player.lowest()
    barred, reason = next(iter(before["scene"]["barred"].items()))
    assert reason == "No heart or Q♠ may be played on the first trick."
    assert "moved on" in player.refusal("move", **passing)
    assert "cannot play" in player.refusal("move", **move | {"cards": [barred]})
    assert "not a card" in player.refusal("move", **move | {"cards": [[]]})
    player.send("rename", name="Host")
    assert player.hear("table")["match"] == before
    player.send("move", **move)
    player.refusal("move", **move)
    player.send("rename", name="Again")
    player.hear("table", lambda table: table["seats"][SOUTH]["name"] == "Again")
    assert [seat for seat, _ in player.match["scene"]["plays"]].count(SOUTH) == 1


def test_a_move_from_the_last_match_is_stale(site):
    player = site.host()
    old = player.lowest()
    player.send("setup", **site.choices(short=True))
    assert player.await_turn()
    assert player.table["target"] == 50
    assert "moved on" in player.refusal("move", **old)


def test_a_hint_has_probabilities_where_the_policy_does(open_site):
    name = f"{__name__}:Highest"
    player = open_site(OfferedPolicies([name])).host()
    hand, moment = player.match["scene"]["hand"], player.match["moment"]
    player.send("hint", moment=moment, policy=name)
    hint = player.hear("hint")
    assert hint["cards"] == hand[-3:]
    assert hint["probabilities"] == pytest.approx(dict.fromkeys(hand, 3 / 13), abs=1e-4)
    player.send("hint", moment=moment, policy="beginner")
    assert player.hear("hint")["probabilities"] is None


def test_a_failing_policy_is_replaced_in_the_open(open_site):
    name = f"{__name__}:cheat"
    player = open_site(OfferedPolicies([name])).host(policy=name)
    notice = player.hear("notice", lambda notice: "intermediate-v0 takes over" in notice["message"])
    assert not cards_in(notice)
    player.send("move", **player.lowest())
    assert player.await_turn()
    assert player.table["seats"][WEST]["policy"] == "intermediate-v0"


def test_friends_are_seated_by_link_and_bots_fill_the_rest(site):
    host = site.host(friends=[0, 1])
    assert host.match is None
    friend = site.join(host.table["invitations"][WEST])
    assert (friend.table["you"], friend.table["invitations"]) == (WEST, [None] * 4)
    assert "Only the host" in friend.refusal("start")
    host.send("start")
    assert host.await_turn()
    assert friend.await_turn()
    assert [seat["policy"] for seat in host.table["seats"]] == ["beginner-v0"] * 2 + [None] * 2
    assert not cards_in(host.heard) & cards_in(friend.heard)
    assert "already started" in host.refusal("start")

    passing = friend.lowest()
    friend.send("move", **passing)  # before the host, though the host is the earlier seat
    assert "not your turn" in friend.refusal("move", **passing)
    host.send("move", **host.lowest())
    scene = host.hear("table", lambda t: t["match"]["scene"]["phase"] == "playing")["match"][
        "scene"
    ]
    assert not {*passing["cards"]} & {*scene["hand"]}


def test_an_absent_friends_seat_goes_to_a_bot_and_comes_back(site):
    host = site.host(friends=[0])
    token = host.table["invitations"][WEST]
    friend = site.join(token)
    host.send("start")
    host.await_turn()
    assert "is at the table" in host.refusal("hand_over", seat=WEST)
    friend.socket.close()
    host.hear("table", lambda table: not table["seats"][WEST]["present"])
    host.send("move", **host.lowest())
    host.hear("table", lambda table: table["match"]["awaited"] == [WEST])
    host.send("hand_over", seat=WEST)
    assert host.await_turn()
    back = site.join(token)
    assert back.table["seats"][WEST]["policy"] is None
    assert back.match["scene"]["plays"] == host.match["scene"]["plays"]


def start_with_friend(site):
    host = site.host(friends=[0])
    friend = site.join(host.table["invitations"][WEST])
    host.send("start")
    assert host.await_turn()
    assert friend.await_turn()
    return host, friend


def test_only_a_seat_that_keeps_the_table_waiting_can_be_taken_from_its_person(open_site):
    host, friend = start_with_friend(open_site(move_time=0))
    friend.send("move", **friend.lowest())
    host.hear("table", lambda table: table["grace"][WEST] is None)
    assert "is at the table" in host.refusal("hand_over", seat=WEST)
    friend.send("hand_over", seat=SOUTH)
    host.hear("notice", lambda notice: notice["message"] == "A bot now plays for Host.")
    assert "Take your seat back" in host.refusal("move", **host.lowest())


def test_four_bots_do_not_play_a_match_away(site):
    host, friend = start_with_friend(site)
    host.send("hand_over", seat=SOUTH)
    friend.hear("table", lambda table: table["match"]["awaited"] == [WEST])
    friend.send("hand_over", seat=WEST)
    friend.hear("table", lambda table: table["seats"][WEST]["policy"])
    other_table = site.host()  # bots that were going to move have done so once these have
    other_table.send("move", **other_table.lowest())
    other_table.await_turn()
    friend.send("take_back")
    assert friend.hear("table")["match"]["awaited"] == [WEST]
    assert friend.match["scene"]["phase"] == "passing"


def test_a_hand_is_recorded_as_a_persons_only_if_they_made_every_move(open_site):
    players = []
    host, friend = start_with_friend(open_site(record_hand=lambda _, names: players.append(names)))
    friend.send("hand_over", seat=WEST)
    host.hear("table", lambda table: table["match"]["awaited"] == [SOUTH])
    friend.send("take_back")
    host.hear("table", lambda table: table["seats"][WEST]["policy"] is None)
    while len(players) < 2:
        mover = host if SOUTH in host.match["awaited"] else friend
        mover.send("move", **mover.lowest())
        before = host.match["moment"], host.match["awaited"]

        def moved_on(table, before=before):
            now = table["match"]["moment"], table["match"]["awaited"]
            return now != before and now[1] and {*now[1]} <= {SOUTH, WEST}

        match = host.hear("table", moved_on)["match"]
        friend.hear("table", lambda table, match=match: table["match"]["moment"] == match["moment"])
    assert [names[WEST] for names in players] == ["P0 (beginner-v0)", "P0"]


def test_a_slow_hint_holds_up_neither_pings_nor_moves(open_site):
    name = f"{__name__}:wait_for_release"
    player = open_site(OfferedPolicies([name])).host()
    try:
        player.send("hint", moment=player.match["moment"], policy=name)
        player.send("ping")
        player.hear("pong")
        player.send("move", **player.lowest())
        assert player.await_turn()
    finally:
        RELEASE.set()
    assert len(player.hear("hint")["cards"]) == 3


def test_each_table_has_its_own_copy_of_a_shipped_policy():
    offered = OfferedPolicies(["search:worlds=8", "advanced-v0", f"{__name__}:cheat"])
    first, second = offered.threads(), offered.threads()
    assert offered.given[:2] == ["search-v0:worlds=8", "advanced-v0"]
    assert [name for name in first if first[name] is second[name]] == [f"{__name__}:cheat"]


def test_the_secret_level_is_one_of_the_newest():
    drawn = {draw_level("secret") for _ in range(200)}
    assert drawn == {"beginner-v0", "intermediate-v0", "advanced-v1"}


def test_the_newest_window_gets_the_seat(site):
    first = site.host()
    second = site.join(first.heard[0]["token"])
    assert first.hear("dismissed")["reason"] == "replaced"
    assert second.match["scene"]["hand"] == first.match["scene"]["hand"]


def test_a_seat_given_to_a_bot_forgets_its_link(site):
    host = site.host(friends=[0])
    token = host.table["invitations"][WEST]
    host.send("setup", **site.choices())
    host.await_turn()
    late = site.connect()
    late.send("join", token=token)
    assert late.hear("dismissed")["reason"] == "withdrawn"


def test_a_window_that_reconnects_keeps_only_a_seat_that_no_newer_one_has_opened(site):
    def reconnect(player):
        again = site.connect()
        again.send("join", **{key: player.heard[0][key] for key in ("token", "window")})
        return again

    first = site.host()
    assert reconnect(first).hear("table")
    second = site.join(first.heard[0]["token"])
    second.socket.close()  # the window in use may be offline just then
    assert reconnect(first).hear("dismissed")["reason"] == "replaced"
    assert reconnect(second).hear("table")


def test_no_two_seats_share_a_name_and_only_a_lone_host_is_you(site):
    def choices(*names, friends=()):
        setup = site.choices(name=names[0], friends=friends)
        for opponent, name in zip(setup["opponents"], names[1:], strict=True):
            opponent["name"] = name
        return setup

    host = site.host(name="You")
    assert "“You”" in host.refusal("setup", **choices("Ada", "you", "B", "C"))
    assert "“You”" in host.refusal("setup", **choices("You", "A", "B", "C", friends=[0]))
    assert "both be called" in host.refusal("setup", **choices("A b", "a  B", "B", "C"))
    assert "both be called" in host.refusal("rename", name="p1")
    host.send("move", **host.lowest())  # the match has not been ended
    assert host.await_turn()

    host.send("setup", **choices("Ada", "A", "B", "C", friends=[0]))
    friend = site.join(host.hear("table", lambda table: not table["match"])["invitations"][WEST])
    for name in ("ADA", "B", "You"):
        friend.refusal("rename", name=name)
    friend.send("rename", name="Grace")
    friend.hear("renamed")
    assert "Grace" in host.refusal("setup", **choices("Ada", "A", "Grace", "C", friends=[0]))


def test_a_matchs_result_is_kept_for_those_who_played_it(open_site):
    site = open_site(rules=Rules(max_hands=1))
    host = site.host(preset="custom", friends=[0])
    host.send("start")
    while host.await_turn():
        host.send("move", **host.lowest())
    ended = host.match
    assert (ended["scene"]["totals"], host.table["result"]) == (ended["sheet"][0]["totals"], None)
    host.send("setup", **site.choices(preset="custom", friends=[0, 1]))
    table = host.hear("table", lambda table: not table["match"])
    assert table["result"]["match"] == {"sheet": ended["sheet"], "winners": ended["winners"]}
    assert site.join(table["invitations"][0]).table["result"] is None


def test_a_checkpoint_plays_under_a_name_that_is_no_path(open_site):
    pytest.importorskip("torch")
    path = Path(__file__).parents[1] / "baselines" / "data" / "mlp-version-1.safetensors"
    offered = OfferedPolicies([str(path)])
    assert offered.given == ["mlp-version-1"]
    player = open_site(offered).host(policy="mlp-version-1")
    player.send("move", **player.lowest())
    player.await_turn()
    player.send("hint", moment=player.match["moment"], policy="mlp-version-1")
    hint = player.hear("hint")
    assert sum(hint["probabilities"].values()) == pytest.approx(1, abs=0.01)
    assert hint["probabilities"][hint["cards"][0]] == max(hint["probabilities"].values())
    assert player.table["seats"][WEST]["policy"] == "mlp-version-1"


def test_the_expert_plays_a_hand_and_gives_hints(site):
    player = site.host(policy="expert")
    while not player.match["sheet"]:
        moment, scene = player.match["moment"], player.match["scene"]
        player.send("hint", moment=moment, policy="expert")
        hint = player.hear("hint")
        odds = hint["probabilities"]
        assert odds.keys() == {*scene["hand"]} - {*scene["barred"]}
        assert sum(odds.values()) == pytest.approx(len(hint["cards"]), abs=0.01)
        assert max(odds[card] for card in hint["cards"]) == max(odds.values())
        player.send("move", moment=moment, cards=hint["cards"])
        player.await_turn()
    assert [seat["policy"] for seat in player.table["seats"]].count("expert-v1") == 3


def test_a_long_thought_is_explained(site, monkeypatch):
    monkeypatch.setattr(room, "SLOW_MOVE", 0)
    assert "is still thinking" in site.host().hear("notice")["message"]
